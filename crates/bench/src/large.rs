//! The workloads on 100,000 documents and more.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firebowl_wire::v1;
use futures_util::future::try_join_all;
use serde_json::json;

use crate::client::{Client, Who, encode};
use crate::data::{BATCH, Commit, GROUPS, Item, ROOT, TOP_RANK, add_member, load, set};
use crate::listen::Listener;
use crate::report::{Column, median};
use crate::server::Product;
use crate::shapes::{LIMIT, Ranking, Shape, descending, filter, in_group, run_query, time_count, top};

const DOCUMENTS: usize = 100_000;
const LISTENERS: usize = 20;
const ROOMS: usize = 10;

pub(crate) async fn run(product: &Product, column: &mut Column) -> Result<()> {
    let (server, client) = &product.start().await?;
    let (ranking, other) = (&Ranking::of(DOCUMENTS), &Client::connect(server.port).await?);
    let shape = async |shape: Shape| median(async |run| shape.time(client, ranking, run).await).await;
    add_member(client).await?;

    // A query after the first batch gives the rest of the load an index to keep up.
    let first = load(client, &Commit::batches("items", 0..BATCH)).await?;
    Shape::Group.time(client, &Ranking::of(BATCH), 0).await?;
    let rest = load(client, &Commit::batches("items", BATCH..DOCUMENTS)).await?;
    column.record("Load 100,000 in batches of 500, with one index live", first + rest);
    let top_20 = shape(Shape::Group).await?;
    let count = median(async |run| time_count(client, in_group(run % GROUPS), DOCUMENTS / GROUPS).await).await?;
    column.record("Memory after that load, with its indexes", server.resident_memory()?);
    column.record("Top-20 query in 100,000", top_20);
    column.record("Filtered count in 100,000", count);

    let (first_query, slowest_get) = beside(Shape::Range.time(client, ranking, 0), async |_| get(other).await).await?;
    column.record("First query of a new shape", first_query);
    column.record("Slowest other request meanwhile", slowest_get);
    let is_active = filter("active", "EQUAL", json!({ "booleanValue": true }));
    column.record(
        "Count that matches 50,000",
        median(async |_| time_count(client, is_active.clone(), DOCUMENTS / 2).await).await?,
    );
    for (name, each) in [
        ("a range", Shape::Range),
        ("`in`", Shape::In),
        ("`array-contains`", Shape::Contains),
        ("`or`", Shape::Or),
        ("a cursor", Shape::Cursor),
    ] {
        column.record(&format!("Top 20 with {name}"), shape(each).await?);
    }
    // These rank too low to change any result.
    let write = async |run| {
        Commit::of([Item { rank: -(run as i64), ..Item::new(DOCUMENTS + run % 1000) }.write("items")])
            .send(other, Who::User)
            .await
    };
    column.record("Top 20 under a stream of writes", beside(shape(Shape::Group), write).await?.0);
    column.record("Write to listener, 20 live top-20 queries on 100,000", time_delivery(client, other).await?);
    column.record("Clear all data", server.clear().await?);
    time_count(client, in_group(0), 0).await?;

    for room in 0..ROOMS {
        let numbers = room * DOCUMENTS / ROOMS..(room + 1) * DOCUMENTS / ROOMS;
        load(client, &[Commit::of([set(&format!("rooms/{room}"), &[])])]).await?;
        load(client, &Commit::batches(&format!("rooms/{room}/messages"), numbers)).await?;
    }
    column.record("Top 20 in a collection group of 100,000", shape(Shape::CollectionGroup).await?);
    let list = async |_| {
        let (ids, time) = run_query(client, json!({ "from": [{ "collectionId": "rooms" }] })).await?;
        ensure!(ids.len() == ROOMS, "the rooms are {ids:?}");
        Ok(time)
    };
    column.record("List 10 documents that have 100,000 beneath them", median(list).await?);
    Ok(())
}

/// How firebowl's own costs grow.
pub(crate) async fn growth(product: &Product, column: &mut Column) -> Result<()> {
    for (size, name) in [(10_000, "10,000"), (DOCUMENTS, "100,000"), (1_000_000, "a million")] {
        let (server, client) = product.start().await?;
        load(&client, &Commit::batches("items", 0..size)).await?;
        let ranking = Ranking::of(size);
        column.record(
            &format!("Growth: top 20 in {name}"),
            median(async |run| Shape::Group.time(&client, &ranking, run).await).await?,
        );
        if size == DOCUMENTS {
            for number in 1..=200 {
                query_new_shape(&client, number).await?;
                if number % 100 == 0 {
                    column.record(
                        &format!("Growth: memory after {number} query shapes on 100,000"),
                        server.resident_memory()?,
                    );
                }
            }
        }
    }
    Ok(())
}

/// Each number up to 243 orders by another choice of fields and directions.
async fn query_new_shape(client: &Client, number: usize) -> Result<()> {
    let fields = ["active", "group", "tags", "score", "rank"].into_iter().zip(0..);
    let order = fields.filter_map(|(field, digit)| match number / 3_usize.pow(digit) % 3 {
        0 => None,
        1 => Some(descending(field)),
        _ => Some(json!({ "field": { "fieldPath": field } })),
    });
    let order: Vec<_> = order.chain([json!({ "field": { "fieldPath": "__name__" } })]).collect();
    let (ids, _) =
        run_query(client, json!({ "from": [{ "collectionId": "items" }], "orderBy": order, "limit": LIMIT })).await?;
    ensure!(ids.len() == LIMIT, "shape {number} gave {} results", ids.len());
    Ok(())
}

async fn time_delivery(client: &Client, writer: &Client) -> Result<Duration> {
    let mut listeners = try_join_all((0..LISTENERS).map(|group| Listener::open(client, top(in_group(group))))).await?;
    median(async |run| {
        let item = Item { number: 2 * DOCUMENTS + run, group: run % LISTENERS, rank: TOP_RANK + run as i64 };
        listeners.get_mut(item.group).context("no listener")?.time_delivery(writer, item).await
    })
    .await
}

async fn get(client: &Client) -> Result<Duration> {
    let name = format!("{ROOT}/items/{}", Item::new(0).id());
    let request = encode::<v1::GetDocumentRequest>(json!({ "name": name }))?;
    let (mut replies, time) = client.call("GetDocument", Who::User, request).await?;
    ensure!(
        replies.take::<firebowl_wire::Document>()?.is_some_and(|it| it.name == name),
        "a get gave another document"
    );
    Ok(time)
}

/// Runs `main` while `repeated` goes round, and gives the time of the first and the longest of the second.
async fn beside(
    main: impl Future<Output = Result<Duration>>,
    repeated: impl AsyncFn(usize) -> Result<Duration>,
) -> Result<(Duration, Duration)> {
    let is_done = Cell::new(false);
    let main = async { main.await.inspect(|_| is_done.set(true)) };
    let background = async {
        let mut longest = Duration::ZERO;
        for run in (1..).take_while(|_| !is_done.get()) {
            longest = longest.max(repeated(run).await?);
        }
        Ok(longest)
    };
    tokio::try_join!(main, background)
}
