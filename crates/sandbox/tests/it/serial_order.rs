//! Transactions, interleaved by a seeded scheduler, read what they would have read one at a time.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::task::Poll;

use firebowl_firestore::{Code, Concurrency};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{Numbers, Task};

#[derive(Debug, Clone, Copy)]
enum Read {
    Get(usize),
    AtLeast(i64),
}

#[derive(Debug)]
struct Program {
    concurrency: Concurrency,
    reads: Vec<Read>,
    edits: Vec<(usize, Option<i64>)>,
}

#[derive(Debug)]
struct Outcome<'a> {
    program: &'a Program,
    seen: Vec<Vec<i64>>,
    time: i64,
    aborts: usize,
}

#[test]
fn any_interleaving_equals_the_order_of_the_commits() {
    let mut aborts = 0;
    for seed in 0..400 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let programs: Vec<_> = (0..8).map(|_| program(&mut random)).collect();
        aborts += check(&programs, seed).into_iter().sum::<usize>();
    }
    assert!(aborts > 200, "only {aborts} attempts were aborted");
}

#[test]
fn writers_of_one_document_retry_at_most_once() {
    for (seed, read) in (0..20).zip([Read::Get(0), Read::AtLeast(0)].into_iter().cycle()) {
        let writer =
            |n| Program { concurrency: Concurrency::Pessimistic, reads: vec![read], edits: vec![(0, Some(n))] };
        let aborts = check(&Vec::from_iter((0..25).map(writer)), seed);
        assert_eq!(aborts.into_iter().max(), Some(1), "seed {seed}");
    }
}

fn program(random: &mut Xoshiro256PlusPlus) -> Program {
    let mut below = |end: usize| random.random_range(0..end);
    let concurrency = if below(5) == 0 { Concurrency::Optimistic } else { Concurrency::Pessimistic };
    let reads =
        (0..below(4)).map(|_| if below(4) == 0 { Read::AtLeast(below(99) as i64) } else { Read::Get(below(4)) });
    let reads = reads.collect();
    let edits = (0..below(3)).map(|_| (below(4), (below(4) > 0).then(|| below(99) as i64))).collect();
    Program { concurrency, reads, edits }
}

/// The clock stands still, so no deadline can rescue a wait. Returns how often each program was aborted.
fn check(programs: &[Program], seed: u64) -> Vec<usize> {
    let (numbers, mut random) = (Numbers::new(), Xoshiro256PlusPlus::seed_from_u64(seed));
    let mut tasks: Vec<_> = programs.iter().map(|program| Task::new(run(&numbers, program))).collect();
    let mut outcomes = Vec::new();
    while !tasks.is_empty() {
        assert!(tasks.iter().any(Task::is_woken), "seed {seed} hangs");
        let next = random.random_range(0..tasks.len());
        if let Some(outcome) = tasks[next].step() {
            outcomes.push(outcome);
            tasks.remove(next);
        }
    }
    outcomes.sort_by_key(|outcome| outcome.time);
    let mut model = BTreeMap::<usize, Option<i64>>::new();
    for Outcome { program, seen, .. } in &outcomes {
        for (read, seen) in program.reads.iter().zip(seen) {
            let found = model.iter().filter_map(|(id, n)| match *read {
                Read::Get(wanted) => n.filter(|_| *id == wanted),
                Read::AtLeast(least) => n.filter(|n| *n >= least),
            });
            let mut expected = Vec::from_iter(found);
            expected.sort();
            assert_eq!(*seen, expected, "seed {seed}: {program:?}");
        }
        model.extend(program.edits.iter().copied());
    }
    outcomes.iter().map(|outcome| outcome.aborts).collect()
}

async fn run<'a>(numbers: &Numbers, program: &'a Program) -> Outcome<'a> {
    let mut earlier = None;
    for aborts in 0..20 {
        let (id, mut seen) = (numbers.begin(program.concurrency, earlier), Vec::new());
        let attempt = async {
            for read in &program.reads {
                let_others_run().await;
                seen.push(match *read {
                    Read::Get(document) => numbers.get(id, document).await?,
                    Read::AtLeast(least) => numbers.at_least(id, least).await?,
                });
            }
            let_others_run().await;
            numbers.commit((!program.reads.is_empty()).then_some(id), &program.edits).await
        };
        match attempt.await {
            Ok(time) => return Outcome { program, seen, time, aborts },
            Err(error) => assert_eq!(error.code, Code::Aborted, "{error}"),
        }
        numbers.0.rollback(id);
        earlier = Some(id);
        let_others_run().await;
    }
    panic!("{program:?} starves");
}

async fn let_others_run() {
    let mut polled = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut polled, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}
