//! Live queries and reads against a plain sort of the data's JSON, which shares no code with the engine's order.
#![expect(clippy::unwrap_used, clippy::indexing_slicing, reason = "test helpers")]

use std::cmp::Ordering;

use firebowl_database::{Bound, Format, Limit, Node, Order, Path, Query, Tree, Update, Write};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};

struct Dice {
    rng: StdRng,
    keys: usize,
}

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    fn key(&mut self) -> String {
        let number = self.below(self.keys);
        format!("{}{}", ["", "-", "k", "\u{1F600}", "\u{FF5E}"][number % 5], number / 5 + 1)
    }

    fn primitive(&mut self) -> Value {
        let choices = [json!(null), json!(false), json!(true), json!(-1.5), json!(self.below(6)), json!(self.key())];
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn child(&mut self) -> Value {
        match self.below(6) {
            0 => self.primitive(),
            1 => json!({"x": 1, ".priority": self.below(4)}),
            2 => json!({"n": {"deep": 1}, ".priority": self.key()}),
            _ => json!({"n": self.primitive(), "x": self.below(3)}),
        }
    }

    fn children(&mut self, count: usize, prefix: &str) -> Value {
        (0..count).map(|_| (format!("{prefix}{}", self.key()), self.child())).collect()
    }

    fn write(&mut self) -> Write {
        let (key, few, many) = (self.key(), self.below(8), self.below(3 * self.keys));
        let (is_update, path, json) = match self.below(40) {
            0 => (false, "/".to_owned(), json!({"list": self.children(many, "")})),
            1 => (false, "/list".to_owned(), self.child()),
            2..8 => (true, "/".to_owned(), self.children(few, "list/")),
            8..14 => (true, "/list".to_owned(), self.children(many / 4, "")),
            14..20 => (false, format!("/list/{key}/n"), self.primitive()),
            20..24 => (false, format!("/list/{key}/.priority"), json!(few)),
            24..30 => (false, format!("/list/{key}"), json!(null)),
            _ => (false, format!("/list/{key}"), self.child()),
        };
        let make = if is_update { Write::update } else { Write::set };
        make(Path::parse(&path).unwrap(), &json.to_string()).unwrap()
    }

    fn query(&mut self) -> Query {
        let orders = [Order::Key, Order::Value, Order::Priority, Order::Child(Path::parse("n").unwrap())];
        let order = orders.choose(&mut self.rng).unwrap().clone();
        let [start, end] = [(); 2].map(|()| {
            let value = if order == Order::Key { json!(self.key()) } else { self.primitive() };
            let value = Write::set(Path::default(), &value.to_string()).unwrap().apply(&Node::default(), 0);
            let key = Some(self.key()).filter(|_| order != Order::Key && self.below(3) == 0);
            Some(Bound { value, key, inclusive: self.below(2) == 0 }).filter(|_| self.below(3) == 0)
        });
        let count = 1 + self.below(6);
        Query { order, start, end, limit: [None, Some(Limit::First(count)), Some(Limit::Last(count))][self.below(3)] }
    }
}

fn export(node: &Node) -> Value {
    json!(node.json(Format::Export))
}

fn compare_keys(left: &str, right: &str) -> Ordering {
    let rank = |key: &str| (key.parse::<i64>().unwrap_or(i64::MAX), key.encode_utf16().collect::<Vec<_>>());
    rank(left).cmp(&rank(right))
}

fn compare_values(left: &Value, right: &Value) -> Ordering {
    let rank = |value: &Value| match value.get(".value").unwrap_or(value) {
        Value::Null => (0, 0.0, vec![]),
        Value::Bool(value) => (1, f64::from(*value), vec![]),
        Value::Number(number) => (2, number.as_f64().unwrap(), vec![]),
        Value::String(text) => (3, 0.0, text.encode_utf16().collect()),
        _ => (4, 0.0, vec![]),
    };
    rank(left).partial_cmp(&rank(right)).unwrap()
}

fn plain_sort(data: &Value, query: &Query) -> Value {
    if query.is_whole() {
        return data.clone();
    }
    let sort_value = |child: &Value| match &query.order {
        Order::Key => Value::Null,
        Order::Value => child.clone(),
        Order::Priority => child[".priority"].clone(),
        Order::Child(_) => child["n"].clone(),
    };
    let against = |key: &str, child: &Value, bound: &Bound| match (&query.order, export(&bound.value)) {
        (Order::Key, value) => compare_keys(key, value.as_str().unwrap()),
        (_, value) => compare_values(&sort_value(child), &value)
            .then(bound.key.as_ref().map_or(Ordering::Equal, |bound| compare_keys(key, bound))),
    };
    let mut rows: Vec<_> = data.as_object().into_iter().flatten().filter(|(key, _)| !key.starts_with('.')).collect();
    for (bound, inside) in [(&query.start, Ordering::Greater), (&query.end, Ordering::Less)] {
        let Some(bound) = bound else { continue };
        rows.retain(|(key, child)| {
            [inside, if bound.inclusive { Ordering::Equal } else { inside }].contains(&against(key, child, bound))
        });
    }
    rows.sort_by(|left, right| {
        compare_values(&sort_value(left.1), &sort_value(right.1)).then(compare_keys(left.0, right.0))
    });
    match query.limit {
        Some(Limit::First(count)) => rows.truncate(count),
        Some(Limit::Last(count)) => _ = rows.drain(..rows.len().saturating_sub(count)),
        None => {}
    }
    let rows: Map<_, _> = rows.into_iter().map(|(key, child)| (key.clone(), child.clone())).collect();
    if rows.is_empty() { Value::Null } else { rows.into() }
}

/// What a client makes of an update.
fn receive(cache: Node, update: Update) -> Node {
    match update {
        Update::Put(path, node) => cache.with(&path, node),
        Update::Patch(path, parts) => {
            parts.into_iter().fold(cache, |cache, (own, node)| cache.with(&path.join(&own), node))
        }
    }
}

#[test]
fn live_queries_and_reads_equal_a_plain_sort_after_every_write() {
    // With the larger number of keys, children are kept in trees and queries read indexes.
    for (seed, keys) in (0..60).map(|seed| (seed, if seed % 6 == 0 { 150 } else { 12 })) {
        let (mut dice, mut tree, mut listeners) =
            (Dice { rng: StdRng::seed_from_u64(seed), keys }, Tree::default(), Vec::new());
        for step in 0..80 {
            if step % 5 == 0 {
                let (path, query) = match dice.below(8) {
                    0 => (Path::default(), Query::default()),
                    1 => (Path::parse(&format!("/list/{}", dice.key())).unwrap(), Query::default()),
                    _ => (Path::parse("/list").unwrap(), dice.query()),
                };
                let (id, data) = tree.watch(&path, query.clone());
                listeners.push((id, Node::default().with(&path, data), path, query));
            }
            if step % 17 == 16 {
                let (id, _, path, _) = listeners.remove(0);
                tree.unwatch(&path, id);
            }

            let write = dice.write();
            for (id, update) in tree.commit(&write, write.apply(tree.root(), 0)) {
                let cache = &mut listeners.iter_mut().find(|listener| listener.0 == id).unwrap().1;
                *cache = receive(std::mem::take(cache), update);
            }
            for (_, cache, path, query) in &listeners {
                let expected = plain_sort(&export(tree.root().at(path)), query);
                assert_eq!(
                    export(cache.at(path)),
                    expected,
                    "seed {seed}, step {step}: {path} {query:?} after {write:?}"
                );
                assert_eq!(export(&tree.get(path, query.clone())), expected, "seed {seed}, step {step}: get {query:?}");
            }
        }
    }
}
