//! Query explain: the indexes that a query read, what it scanned, and what production would bill.

use std::time::Duration;

use firebowl_firestore::{Nearest, Query, Results};
use firebowl_wire::v1;
use firebowl_wire::well_known::Struct;
use serde_json::{Value as Json, json};

/// Production bills one read for each batch of this many index entries.
const ENTRIES_PER_READ: usize = 1000;

pub(super) struct Work {
    results: usize,
    documents: usize,
    index_entries: usize,
    billed_entries: usize,
    duration: Duration,
}

impl Work {
    /// Documents that an offset skips are billed too.
    pub(super) fn of_query(results: &Results, duration: Duration) -> Self {
        let (returned, index_entries) = (results.documents.len(), results.index_entries_read);
        let documents = returned + results.skipped;
        let billed_entries = if index_entries > documents { index_entries } else { 0 };
        Self { results: returned, documents, index_entries, billed_entries, duration }
    }

    pub(super) fn of_aggregation(index_entries: usize, duration: Duration) -> Self {
        Self { results: 1, documents: 0, index_entries, billed_entries: index_entries, duration }
    }
}

/// With no `work`, only the plan.
pub(super) fn metrics(query: &Query, nearest: Option<&Nearest>, work: Option<Work>) -> v1::ExplainMetrics {
    let scope = if query.scope().collection().is_some() { "Collection" } else { "Collection group" };
    let indexes = query
        .describe_indexes(nearest)
        .map(|properties| to_struct(json!({ "query_scope": scope, "properties": properties })));
    let execution_stats = work.map(|work| {
        let reads = work.documents + work.billed_entries.div_ceil(ENTRIES_PER_READ);
        v1::ExecutionStats {
            results_returned: work.results as i64,
            execution_duration: Some(work.duration.into()),
            read_operations: reads.max(1) as i64,
            debug_stats: Some(to_struct(json!({
                "documents_scanned": work.documents.to_string(),
                "index_entries_scanned": work.index_entries.to_string(),
                "billing_details": {
                    "documents_billable": work.documents.to_string(),
                    "index_entries_billable": work.billed_entries.to_string(),
                    "min_query_cost": usize::from(reads == 0).to_string(),
                    "small_ops": "0",
                },
            }))),
        }
    });
    v1::ExplainMetrics { plan_summary: Some(v1::PlanSummary { indexes_used: indexes.collect() }), execution_stats }
}

fn to_struct(object: Json) -> Struct {
    serde_json::from_value(object).unwrap_or_default()
}
