//! Queries, aggregations and pages equal a plain scan, whenever their indexes were built.

use firebowl_firestore::{Aggregate, Aggregation, Operator, Query, Store};

use crate::model::{Ask, Data, Dice, Documents, Mirror, Val, Where, database, field, paths};

#[test]
fn values_of_every_type_sort_and_compare_as_in_the_model() {
    use Operator::*;
    let (mut dice, mut mirror) = (Dice::new(0, 0), Mirror::new());
    let values = dice.some(400..401, Dice::any_value);
    let document = |(id, value): (usize, &Val)| (format!("c/{id}"), Some(Data([("a".into(), value.clone())].into())));
    mirror.commit(values.iter().enumerate().map(document).collect());
    let sorted = [false, true].map(|descending| Ask { order: vec![("a", descending)], ..Ask::of("c") });
    let filtered = values.iter().map(|value| {
        let operator = dice.pick(&[Less, LessOrEqual, Equal, Equal, GreaterOrEqual, Greater]);
        Ask { filter: Some(Where::Field("a", operator, value.clone())), ..dice.pick(&sorted) }
    });
    for ask in sorted.iter().cloned().chain(filtered) {
        let query = ask.query().unwrap();
        mirror.index(&query, &mirror.store().clone());
        check_results(&ask, &query, mirror.store(), &mirror.model);
    }
}

#[test]
fn small_collections_answer_as_a_scan_through_commits_and_clears() {
    let mut with_results = 0;
    for seed in 0..50 {
        let (mut dice, mut mirror, mut leases) = (Dice::new(seed, 20), Mirror::new(), Vec::new());
        let queries = dice.some(20..21, Dice::query);
        let mut earlier = mirror.store().clone();
        for round in 0..6 {
            for _ in 0..4 {
                let from = if dice.one_in(2) { earlier.clone() } else { mirror.store().clone() };
                let lease = mirror.index(&queries[dice.below(queries.len())].1, &from);
                leases.extend(dice.one_in(2).then_some(lease));
            }
            let model = mirror.model.clone();
            earlier = mirror.store().clone();
            if dice.one_in(8) {
                mirror.clear();
            }
            mirror.churn(&mut dice, 80);
            for (ask, query) in &queries {
                with_results += usize::from(check_results(ask, query, mirror.store(), &mirror.model) > 0);
            }
            let (ask, query) = &queries[round];
            check_results(ask, query, &earlier, &model);
            check_aggregates(&mut dice, ask, &mirror);
            check_pages(&mut dice, ask, &mirror);
        }
    }
    assert!(with_results > 2000, "only {with_results} queries had results");
}

#[test]
fn deep_trees_answer_as_a_scan_while_they_grow_and_shrink() {
    let (mut dice, mut mirror) = (Dice::new(1, 12_000), Mirror::new());
    let by_field = Ask { order: vec![("a", true)], descendants: true, ..Ask::of("c") };
    let mut queries = Vec::from([Ask::of("c"), by_field].map(|ask| (ask.clone(), ask.query().unwrap())));
    let mut leases = mirror.index(&queries[1].1, &Store::default());
    for round in 0..6 {
        let (earlier, model) = (mirror.store().clone(), mirror.model.clone());
        if round < 2 {
            mirror.fill(&mut dice, 6000);
        } else {
            // A run of neighbours empties whole nodes, and the scattered rest leaves others thin.
            let run = model.len() / 4..model.len() / 2;
            let doomed = model.keys().enumerate().filter(|(place, _)| run.contains(place) || !dice.one_in(3));
            mirror.commit(doomed.map(|(_, path)| (path.clone(), None)).collect());
        }
        mirror.churn(&mut dice, 200);
        queries.extend(dice.some(2..3, Dice::query));
        leases.extend(mirror.index(&queries[queries.len() - 1].1, &earlier));
        leases.extend(mirror.index(&queries[queries.len() - 2].1, &mirror.store().clone()));
        for (ask, query) in &queries {
            check_results(ask, query, mirror.store(), &mirror.model);
        }
        check_results(&queries[0].0, &queries[0].1, &earlier, &model);
        let differing = model.keys().filter(|path| !mirror.model.contains_key(*path)).count()
            + mirror.model.keys().filter(|path| earlier.get(path) != mirror.store().get(path)).count();
        let mut reported = 0;
        earlier.diff(mirror.store(), |_| reported += 1);
        assert_eq!(reported, differing);
    }
}

/// Returns how many results there are.
fn check_results(ask: &Ask, query: &Query, store: &Store, model: &Documents) -> usize {
    let (found, expected) = (query.run(store).documents, ask.scan(model));
    assert_eq!(paths(&found), expected, "{ask:?}");
    for doc in &found {
        assert!(query.matches(doc) && store.get(doc.path()) == Some(doc), "{doc:?} in {ask:?}");
    }
    found.iter().take(3).for_each(|doc| assert_eq!(Data::from(doc.fields()), model[doc.path()]));
    let count = Aggregation::new(&database(), ask.spec(), vec![Aggregate::Count { up_to: None }]).unwrap();
    assert_eq!(Val::from(count.run(store).0[0]), Val::Integer(expected.len() as i64), "{ask:?}");
    expected.len()
}

fn check_aggregates(dice: &mut Dice, ask: &Ask, mirror: &Mirror) {
    let run = |aggregates| {
        let aggregation = Aggregation::new(&database(), ask.spec(), aggregates).unwrap();
        aggregation.run(mirror.store()).0.into_iter().map(Val::from).collect::<Vec<_>>()
    };
    let up_to = 1 + dice.below(5);
    let capped = ask.scan(&mirror.model).len().min(up_to);
    assert_eq!(run(vec![Aggregate::Count { up_to: Some(up_to) }]), [Val::Integer(capped as i64)], "{ask:?}");
    if ask.collection.is_none() {
        return;
    }

    let found = ask.scan_with(&mirror.model, &["b"]);
    let (mut integers, mut doubles) = (Vec::new(), Vec::new());
    for path in &found {
        match mirror.model[*path].0["b"] {
            Val::Integer(integer) => integers.push(i128::from(integer)),
            Val::Double(double) => doubles.push(double),
            _ => {}
        }
    }
    let (whole, numbers) = (integers.iter().sum::<i128>(), integers.len() + doubles.len());
    let total = whole as f64 + doubles.iter().sum::<f64>();
    let sum = i64::try_from(whole).ok().filter(|_| doubles.is_empty()).map_or(Val::Double(total), Val::Integer);
    let average = if numbers == 0 { Val::Null } else { Val::Double(total / numbers as f64) };
    let all = vec![Aggregate::Count { up_to: None }, Aggregate::Sum(field("b")), Aggregate::Average(field("b"))];
    assert_eq!(run(all), [Val::Integer(found.len() as i64), sum, average], "{ask:?}");
}

fn check_pages(dice: &mut Dice, ask: &Ask, mirror: &Mirror) {
    let ask = Ask { offset: 0, limit: None, ..ask.clone() };
    let (query, size, mut position) = (ask.query().unwrap(), 1 + dice.below(6), None);
    for expected in ask.scan(&mirror.model).chunks(size).chain([&[][..]]) {
        let page = query.run_after(mirror.store(), position.as_deref(), Some(size)).documents;
        assert_eq!(paths(&page), expected, "{ask:?}");
        position = page.last().and_then(|last| query.position(last));
    }
}
