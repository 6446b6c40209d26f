//! The queries, each with the plain filter that checks its reply.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use firebowl_firestore::Value;
use firebowl_wire::v1;
use serde_json::{Value as Json, json};

use crate::client::{Client, Who, encode};
use crate::data::{GROUPS, Item, ROOT, TAGS, TOP_RANK};

pub(crate) const LIMIT: usize = 20;

/// The stored items, highest rank first.
pub(crate) struct Ranking(Vec<Item>);

impl Ranking {
    pub(crate) fn of(count: usize) -> Self {
        let mut items: Vec<_> = (0..count).map(Item::new).collect();
        items.sort_by_key(|item| Reverse(item.rank));
        Self(items)
    }

    /// The ids of the first twenty that match.
    pub(crate) fn top(&self, matches: impl Fn(&&Item) -> bool) -> impl Iterator<Item = String> {
        self.0.iter().filter(matches).take(LIMIT).map(|item| item.id())
    }
}

/// A top-20 query by rank. Its operands follow from the number of its run.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Group,
    Range,
    In,
    Contains,
    Or,
    Cursor,
    CollectionGroup,
}

pub(crate) fn filter(field: &str, operator: &str, value: Json) -> Json {
    json!({ "fieldFilter": { "field": { "fieldPath": field }, "op": operator, "value": value } })
}

pub(crate) fn in_group(group: usize) -> Json {
    filter("group", "EQUAL", group_name(group))
}

fn group_name(group: usize) -> Json {
    json!({ "stringValue": format!("g{group}") })
}

pub(crate) fn descending(field: &str) -> Json {
    json!({ "field": { "fieldPath": field }, "direction": "DESCENDING" })
}

pub(crate) fn top(filter: Json) -> Json {
    json!({ "from": [{ "collectionId": "items" }], "where": filter, "orderBy": [descending("rank")], "limit": LIMIT })
}

impl Shape {
    pub(crate) async fn time(self, client: &Client, ranking: &Ranking, run: usize) -> Result<Duration> {
        let (group, tag) = (run % GROUPS, run % TAGS);
        let (groups, rank) =
            ([0, 3, 50, 77, 111].map(|step| (group + step) % GROUPS), TOP_RANK - 1_000_003 * run as i64);
        let has_tag = filter("tags", "ARRAY_CONTAINS", json!({ "stringValue": format!("t{tag}") }));
        let with = |key: &str, value| {
            let mut query = top(in_group(group));
            query.as_object_mut().map(|query| query.insert(key.to_owned(), value));
            query
        };
        let query = match self {
            Self::Group => top(in_group(group)),
            Self::Range => top(filter("rank", "LESS_THAN", json!({ "integerValue": rank }))),
            Self::In => top(filter("group", "IN", json!({ "arrayValue": { "values": groups.map(group_name) } }))),
            Self::Contains => top(has_tag),
            Self::Or => top(json!({ "compositeFilter": { "op": "OR", "filters": [in_group(group), has_tag] } })),
            Self::Cursor => with("startAt", json!({ "values": [{ "integerValue": rank }] })),
            Self::CollectionGroup => with("from", json!([{ "collectionId": "messages", "allDescendants": true }])),
        };
        let matches = |item: &&Item| match self {
            Self::Group | Self::CollectionGroup => item.group == group,
            Self::Range => item.rank < rank,
            Self::In => groups.contains(&item.group),
            Self::Contains => item.tags().contains(&tag),
            Self::Or => item.group == group || item.tags().contains(&tag),
            Self::Cursor => item.group == group && item.rank < rank,
        };
        let (ids, time) = run_query(client, query).await?;
        let expected: Vec<_> = ranking.top(matches).collect();
        ensure!(ids == expected, "a query gave {ids:?} and not {expected:?}");
        Ok(time)
    }
}

/// The ids of the results.
pub(crate) async fn run_query(client: &Client, query: Json) -> Result<(Vec<String>, Duration)> {
    let request = encode::<v1::RunQueryRequest>(json!({ "parent": ROOT, "structuredQuery": query }))?;
    let (mut replies, time) = client.call("RunQuery", Who::User, request).await?;
    let documents = replies.take_all::<v1::RunQueryResponse>()?.into_iter().filter_map(|reply| reply.document);
    Ok((documents.filter_map(|document| Some(document.name.rsplit_once('/')?.1.to_owned())).collect(), time))
}

pub(crate) async fn time_count(client: &Client, filter: Json, expected: usize) -> Result<Duration> {
    let query = json!({ "from": [{ "collectionId": "items" }], "where": filter });
    let aggregation = json!({ "structuredQuery": query, "aggregations": [{ "alias": "n", "count": {} }] });
    let request =
        encode::<v1::RunAggregationQueryRequest>(json!({ "parent": ROOT, "structuredAggregationQuery": aggregation }))?;
    let (mut replies, time) = client.call("RunAggregationQuery", Who::User, request).await?;
    let result = replies.take_all::<v1::RunAggregationQueryResponse>()?.into_iter().find_map(|reply| reply.result);
    let count = result.and_then(|mut result| result.aggregate_fields.remove("n")).context("no count")?.parse()?;
    ensure!(matches!(count.view(), Value::Integer(count) if count == expected as i64), "a count is not {expected}");
    Ok(time)
}
