use firebowl_firestore::{
    Aggregate, Aggregation, Cursor, DatabaseName, Distance, Error, FieldFilter, FieldPath, Filter, Nearest, Operator,
    Order, OwnedValue, Query, QuerySpec, Result, Scope, Value, limits, require,
};
use firebowl_wire::v1::structured_aggregation_query::{QueryType, aggregation};
use firebowl_wire::v1::structured_query::filter::FilterType;
use firebowl_wire::v1::structured_query::find_nearest::DistanceMeasure;
use firebowl_wire::v1::structured_query::{self as sent, composite_filter, field_filter, unary_filter};
use firebowl_wire::{self as wire, v1};

pub(in crate::firestore) fn query_spec(
    database: &DatabaseName,
    parent: &str,
    query: &v1::StructuredQuery,
) -> Result<QuerySpec> {
    require!(query.from.len() <= 1, "StructuredQuery.from cannot have more than one collection selector.");
    let id = query.from.first().map(|from| from.collection_id.as_str()).filter(|id| !id.is_empty());
    let order = |order: &sent::Order| {
        Ok(Order { field: field(order.field.as_ref())?, descending: order.direction() == sent::Direction::Descending })
    };
    let cursor = |cursor: &v1::Cursor| {
        Ok::<_, Error>(Cursor {
            values: cursor.values.iter().map(wire::Value::parse).collect::<Result<_>>()?,
            before: cursor.before,
        })
    };
    Ok(QuerySpec {
        scope: Scope::new(&database.parent(parent)?, id, query.from.iter().any(|from| from.all_descendants))?,
        filter: query.r#where.as_ref().filter(|filter| filter.filter_type.is_some()).map(filter).transpose()?,
        order_by: query.order_by.iter().map(order).collect::<Result<_>>()?,
        start: query.start_at.as_ref().map(cursor).transpose()?,
        end: query.end_at.as_ref().map(cursor).transpose()?,
        offset: super::count(query.offset, "offset")?,
        limit: query.limit.map(|limit| super::count(limit.value, "limit")).transpose()?,
    })
}

fn field(reference: Option<&sent::FieldReference>) -> Result<FieldPath> {
    FieldPath::parse(reference.map_or("", |reference| &reference.field_path))
}

fn operand(value: Option<&wire::Value>) -> Result<OwnedValue> {
    value.unwrap_or(&wire::Value::default()).parse()
}

fn filter(sent: &sent::Filter) -> Result<Filter> {
    let unknown = |what| Err(Error::invalid(format!("Unknown {what}.")));
    let (field, operator, value) = match &sent.filter_type {
        None => return unknown("Filter type"),
        Some(FilterType::CompositeFilter(composite)) => {
            let filters = composite.filters.iter().map(filter).collect::<Result<_>>()?;
            return match composite.op() {
                composite_filter::Operator::And => Ok(Filter::And(filters)),
                composite_filter::Operator::Or => Ok(Filter::Or(filters)),
                composite_filter::Operator::Unspecified => unknown("CompositeFilter operator"),
            };
        }
        Some(FilterType::UnaryFilter(unary)) => {
            let (operator, value) = match unary.op() {
                unary_filter::Operator::IsNan => (Operator::Is, Value::Double(f64::NAN)),
                unary_filter::Operator::IsNull => (Operator::Is, Value::Null),
                unary_filter::Operator::IsNotNan => (Operator::IsNot, Value::Double(f64::NAN)),
                unary_filter::Operator::IsNotNull => (Operator::IsNot, Value::Null),
                unary_filter::Operator::Unspecified => return unknown("UnaryFilter operator"),
            };
            let reference = unary.operand_type.as_ref().map(|unary_filter::OperandType::Field(reference)| reference);
            (field(reference)?, operator, value.into())
        }
        Some(FilterType::FieldFilter(binary)) => {
            let operator = match binary.op() {
                field_filter::Operator::LessThan => Operator::Less,
                field_filter::Operator::LessThanOrEqual => Operator::LessOrEqual,
                field_filter::Operator::GreaterThan => Operator::Greater,
                field_filter::Operator::GreaterThanOrEqual => Operator::GreaterOrEqual,
                field_filter::Operator::Equal => Operator::Equal,
                field_filter::Operator::NotEqual => Operator::NotEqual,
                field_filter::Operator::ArrayContains => Operator::ArrayContains,
                field_filter::Operator::In => Operator::In,
                field_filter::Operator::ArrayContainsAny => Operator::ArrayContainsAny,
                field_filter::Operator::NotIn => Operator::NotIn,
                field_filter::Operator::Unspecified => return unknown("FieldFilter operator"),
            };
            (field(binary.field.as_ref())?, operator, operand(binary.value.as_ref())?)
        }
    };
    Ok(Filter::Field(FieldFilter { field, operator, value }))
}

/// `None` for all fields, which an empty list also means.
pub(in crate::firestore) fn projection(query: &v1::StructuredQuery) -> Result<Option<Vec<FieldPath>>> {
    let select = query.select.as_ref().filter(|select| !select.fields.is_empty());
    select.map(|select| select.fields.iter().map(|reference| field(Some(reference))).collect()).transpose()
}

pub(in crate::firestore) fn nearest(query: &Query, sent: &sent::FindNearest) -> Result<Nearest> {
    let distance = match sent.distance_measure() {
        DistanceMeasure::Euclidean => Distance::Euclidean,
        DistanceMeasure::Cosine => Distance::Cosine,
        DistanceMeasure::DotProduct => Distance::DotProduct,
        DistanceMeasure::Unspecified => return Err(Error::invalid("FindNearest needs a distance measure.")),
    };
    let (vector, limit) = (operand(sent.query_vector.as_ref())?, sent.limit.map_or(0, |limit| limit.value));
    let mut nearest = Nearest::new(query, field(sent.vector_field.as_ref())?, vector.view(), distance, limit)?;
    nearest.threshold = sent.distance_threshold.map(|threshold| threshold.value);
    if !sent.distance_result_field.is_empty() {
        nearest.result_field = Some(FieldPath::of_name(&sent.distance_result_field)?);
    }
    Ok(nearest)
}

/// With the alias of each aggregate.
pub(in crate::firestore) fn aggregation(
    database: &DatabaseName,
    parent: &str,
    sent: &v1::StructuredAggregationQuery,
) -> Result<(Aggregation, Vec<String>)> {
    let Some(QueryType::StructuredQuery(query)) = &sent.query_type else {
        return Err(Error::invalid("An aggregation query needs a structuredQuery."));
    };
    require!(query.find_nearest.is_none(), "FindNearest cannot be used in an aggregation query.");
    let (mut aggregates, mut aliases) = (Vec::new(), Vec::new());
    let mut defaults = (1..).map(|number| format!("field_{number}"));
    for each in &sent.aggregations {
        aggregates.push(match &each.operator {
            Some(aggregation::Operator::Count(count)) => {
                Aggregate::Count { up_to: count.up_to.map(|most| super::count(most.value, "up_to")).transpose()? }
            }
            Some(aggregation::Operator::Sum(sum)) => Aggregate::Sum(field(sum.field.as_ref())?),
            Some(aggregation::Operator::Avg(average)) => Aggregate::Average(field(average.field.as_ref())?),
            None => return Err(Error::invalid("An aggregation needs one of count, sum and avg.")),
        });
        let alias = if each.alias.is_empty() { defaults.next().unwrap_or_default() } else { each.alias.clone() };
        FieldPath::of_name(&alias)?;
        let is_repeated = aliases.iter().take(limits::AGGREGATIONS).any(|earlier| *earlier == alias);
        require!(!is_repeated, "Aggregation aliases contain duplicate alias: {alias}.");
        aliases.push(alias);
    }
    Ok((Aggregation::new(database, query_spec(database, parent, query)?, aggregates)?, aliases))
}

/// The form that `ListDocuments` takes: `priority desc, __name__ desc`.
pub(in crate::firestore) fn listing_order(text: &str) -> Result<Vec<Order>> {
    let order = |clause: &str| {
        let (field, descending) = match clause.rsplit_once(' ') {
            Some((field, word)) if word.eq_ignore_ascii_case("desc") => (field, true),
            Some((field, word)) if word.eq_ignore_ascii_case("asc") => (field, false),
            _ => (clause, false),
        };
        Ok(Order { field: FieldPath::parse(field.trim())?, descending })
    };
    text.split(',').map(str::trim).filter(|clause| !clause.is_empty()).map(order).collect()
}
