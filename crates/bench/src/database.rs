//! How the Realtime Database's costs grow. Only firebowl runs these.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};

use crate::client::user_token;
use crate::data::{Item, TOP_RANK};
use crate::report::{Column, median};
use crate::server::Product;
use crate::shapes::{LIMIT, Ranking};

const BATCH: usize = 10_000;

pub(crate) async fn growth(product: &Product, column: &mut Column) -> Result<()> {
    for (size, name) in [(10_000, "10,000"), (1_000_000, "a million")] {
        let (server, _) = product.start().await?;
        let (mut writer, mut reader) =
            (Socket::open(server.database_port).await?, Socket::open(server.database_port).await?);
        for first in (0..size).step_by(BATCH) {
            let children: Value = (first..first + BATCH).map(Item::new).map(|item| (item.id(), child(item))).collect();
            writer.call("m", json!({ "p": "/items", "d": children })).await?;
        }

        let ranking = Ranking::of(size);
        let query = async |run| {
            let most = TOP_RANK - 1_000_003 * run as i64;
            let query = json!({ "i": "rank", "ep": most, "l": LIMIT, "vf": "r" });
            let (data, time) = reader.call("g", json!({ "p": "/items", "q": query })).await?;
            let ids: BTreeSet<_> = data.as_object().into_iter().flatten().map(|(id, _)| id.clone()).collect();
            ensure!(ids == ranking.top(|item| item.rank <= most).collect(), "a query gave {ids:?}");
            Ok(time)
        };
        column.record(&format!("Database: last 20 of {name} children"), median(query).await?);

        reader
            .call("q", json!({ "p": "/items", "t": 1, "h": "", "q": { "i": "rank", "l": LIMIT, "vf": "r" } }))
            .await?;
        let delivery = async |run| {
            let item = Item { rank: TOP_RANK + run as i64, ..Item::new(size + run) };
            let (write, started) = (json!({ "p": format!("/items/{}", item.id()), "d": child(item) }), Instant::now());
            let heard = async { Ok((reader.receive().await?, started.elapsed())) };
            let (_, (update, time)) = tokio::try_join!(writer.call("p", write), heard)?;
            ensure!(update.contains(&item.id()), "a listener heard {update}");
            Ok(time)
        };
        column.record(&format!("Database: write to listener on {name} children"), median(delivery).await?);
    }
    Ok(())
}

fn child(item: Item) -> Value {
    json!({ "group": item.group, "rank": item.rank, "text": format!("message {}", item.number) })
}

/// A signed-in user's connection. No reply here is long enough to be split into frames.
struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    async fn open(port: u16) -> Result<Self> {
        let url = format!("ws://127.0.0.1:{port}/.ws?v=5&ns=demo-bench");
        let mut socket = Self(connect_async_with_config(url, None, true).await?.0);
        socket.call("auth", json!({ "cred": user_token() })).await?;
        Ok(socket)
    }

    /// The reply's data, and how long it took.
    async fn call(&mut self, action: &str, body: Value) -> Result<(Value, Duration)> {
        let request = json!({ "t": "d", "d": { "r": 1, "a": action, "b": body } }).to_string();
        let started = Instant::now();
        self.0.send(Message::text(request)).await?;
        loop {
            let (text, time) = (self.receive().await?, started.elapsed());
            let mut message: Value = serde_json::from_str(&text)?;
            if let Some(status) = message.pointer("/d/b/s") {
                ensure!(status == "ok", "{action} answered {text}");
                return Ok((message.pointer_mut("/d/b/d").map(Value::take).unwrap_or_default(), time));
            }
        }
    }

    async fn receive(&mut self) -> Result<String> {
        Ok(self.0.next().await.context("the socket closed")??.into_text()?.as_str().to_owned())
    }
}
