use std::cell::Cell;
use std::collections::BTreeSet;

use firebowl_storage::Listing;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::store_of;

/// With the characters that have no plain successor.
const ALPHABET: [char; 6] = ['a', '/', '0', '/', '\u{D7FF}', char::MAX];

fn word(rng: &mut StdRng, least: usize, most: usize) -> String {
    (0..rng.random_range(least..=most)).map(|_| ALPHABET[rng.random_range(0..ALPHABET.len())]).collect()
}

#[test]
fn pages_add_up_to_a_scan_of_every_name() {
    for seed in 0..500 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let names: BTreeSet<_> = (0..40).map(|_| word(rng, 1, 4)).collect();
        let store = store_of(names.iter().map(String::as_str));
        let (prefix, delimiter, start, end) = (word(rng, 0, 1), word(rng, 0, 2), word(rng, 0, 1), word(rng, 0, 2));
        let (end, limit) = (Some(end.as_str()).filter(|end| !end.is_empty()), rng.random_range(1..6));

        let (mut objects, mut prefixes) = (Vec::new(), BTreeSet::new());
        for name in names.iter().filter(|name| **name >= start && end.is_none_or(|end| name.as_str() < end)) {
            let Some(rest) = name.strip_prefix(&prefix) else { continue };
            match rest.split_once(&delimiter).filter(|_| !delimiter.is_empty()) {
                Some((folder, _)) => _ = prefixes.insert(format!("{prefix}{folder}{delimiter}")),
                None => objects.push(name.clone()),
            }
        }

        let (mut listed, mut next) = ((Vec::new(), Vec::new()), Some(start));
        while let Some(start) = &next {
            let (prefix, delimiter) = (&prefix, &delimiter);
            let listing = Listing { prefix, delimiter, start, end, limit: Some(limit), ..Listing::default() };
            let page = store.list("bucket", &listing).unwrap();
            let size = page.objects.len() + page.prefixes.len();
            assert!(size == limit || (size < limit && page.next.is_none()), "seed {seed}");
            listed.0.extend(page.objects.iter().map(|object| object.key.name().to_owned()));
            listed.1.extend(page.prefixes);
            next = page.next;
        }
        assert_eq!(listed, (objects, Vec::from_iter(prefixes)), "seed {seed}");
    }
}

#[test]
fn a_folder_costs_one_visit() {
    let names: Vec<_> = (0..900).map(|n| format!("{}/{n}", n % 3)).collect();
    let (store, visits) = (store_of(names.iter().map(String::as_str)), Cell::new(0));
    let count = |_: &str| {
        visits.set(visits.get() + 1);
        true
    };
    let page = store.list("bucket", &Listing { delimiter: "/", filter: Some(&count), ..Listing::default() }).unwrap();
    assert_eq!(page.prefixes, ["0/", "1/", "2/"]);
    assert_eq!(visits.get(), 3);
}
