use firebowl_auth::{AdminEdit, Auth, Change, Edit, Error, Identifier, Identity, User};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{ADA, World, outcome};

fn users(auth: &Auth) -> Vec<User> {
    auth.accounts().after("").map(|user| User::clone(user)).collect()
}

#[test]
fn custom_claims_are_a_small_object_without_reserved_names() {
    let of_size = |filler: &str, count| format!(r#"{{"a":"{}"}}"#, filler.repeat(count));
    let cases = [
        (of_size("x", 992), "ok"),
        (of_size("x", 993), "CLAIMS_TOO_LARGE"),
        (of_size("é", 497), "CLAIMS_TOO_LARGE"),
        (r#"{"nested": {"sub": 1}}"#.to_owned(), "ok"),
        (r#"{"firebase": 1}"#.to_owned(), "FORBIDDEN_CLAIM : firebase"),
        ("[]".to_owned(), "INVALID_CLAIMS"),
        ("{".to_owned(), "INVALID_CLAIMS"),
    ];
    for (json, expected) in cases {
        let edit = AdminEdit { custom_claims: Change::Set(&json), ..AdminEdit::default() };
        assert_eq!(outcome(World::new().run(|auth, cx| auth.create_user(cx, None, &edit))), expected, "{json}");
    }
}

#[test]
fn a_new_address_is_unverified() {
    let mut world = World::new();
    let uid = world.sign_up(ADA).unwrap().user.uid.clone();
    let steps = [
        ("ada@example.com", Some(true), true),
        ("ADA@example.com", None, true),
        ("second@example.com", Some(true), true),
        ("third@example.com", None, false),
    ];
    for (email, email_verified, expected) in steps {
        let basic = Edit { email: Change::Set(email), ..Edit::default() };
        world.update(&uid, &AdminEdit { basic, email_verified, ..AdminEdit::default() });
        assert_eq!(world.auth.accounts().get(&uid).unwrap().email_verified, expected, "{email}");
    }
}

#[test]
fn a_batch_spares_enabled_users_unless_forced() {
    let mut world = World::new();
    for (uid, disabled) in [("on", false), ("off", true)] {
        let edit = AdminEdit { disabled: Some(disabled), ..AdminEdit::default() };
        world.run(|auth, cx| auth.create_user(cx, Some(uid), &edit)).unwrap();
    }
    let auth = &mut world.auth;
    assert_eq!(auth.delete_users(&[], true), Err(Error::BatchSize));
    assert_eq!(auth.delete_users(&["on"; 1001], true), Err(Error::BatchSize));
    assert_eq!(auth.delete_users(&["off", "unknown", "on"], false), Ok(vec![(2, Error::NotDisabled)]));
    assert_eq!(users(auth).iter().map(|user| user.uid.as_str()).collect::<Vec<_>>(), ["on"]);
    assert_eq!(auth.delete_users(&["on"], true), Ok(vec![]));
    assert_eq!(users(auth), []);
}

/// Random edits over a few names, so that most of them collide.
#[test]
fn the_index_agrees_with_a_scan_and_snapshots_stand_still() {
    const UIDS: [&str; 4] = ["a", "b", "c", "d"];
    const EMAILS: [&str; 3] = ["x@example.com", "X@example.com", "y@example.com"];
    const PHONES: [&str; 2] = ["+1", "+2"];
    const GITHUB_IDS: [&str; 2] = ["1", "2"];

    let mut dice = StdRng::seed_from_u64(7);
    let mut world = World::new();
    let mut refusals = 0;
    for _ in 0..3000 {
        let mut change = |names: &[&'static str]| {
            *[Change::Keep, Change::Clear, Change::Set(names.choose(&mut dice).unwrap())].choose(&mut dice).unwrap()
        };
        let (email, phone_number) = (change(&EMAILS), change(&PHONES));
        let raw_id = GITHUB_IDS.choose(&mut dice).unwrap().to_string();
        let link =
            dice.random_bool(0.3).then(|| Identity { provider: "github.com".into(), raw_id, ..Identity::default() });
        let unlink = ["password", "phone", "github.com"].into_iter().filter(|_| dice.random_bool(0.1)).collect();
        let edit =
            AdminEdit { basic: Edit { email, unlink, ..Edit::default() }, phone_number, link, ..AdminEdit::default() };
        let uid = *UIDS.choose(&mut dice).unwrap();

        let (snapshot, before) = (world.auth.clone(), users(&world.auth));
        let result = world.run(|auth, cx| match dice.random_range(0..6) {
            0 => auth.delete_user(uid),
            1 | 2 => auth.create_user(cx, Some(uid), &edit),
            _ => auth.update_user(cx, uid, &edit),
        });
        let after = users(&world.auth);
        assert_eq!(users(&snapshot), before);
        if result.is_err() {
            refusals += 1;
            assert_eq!(after, before);
        }

        let check = |identifier: Identifier, owns: &dyn Fn(&User) -> bool| {
            let indexed: Vec<&User> = world.auth.accounts().find(&identifier).map(AsRef::as_ref).into_iter().collect();
            assert_eq!(indexed, after.iter().filter(|user| owns(user)).collect::<Vec<_>>(), "{identifier:?}");
        };
        for email in EMAILS {
            check(Identifier::email(email), &|user| user.email == Some(email.to_lowercase()));
        }
        for phone in PHONES {
            check(Identifier::phone(phone), &|user| user.phone_number.as_deref() == Some(phone));
        }
        for id in GITHUB_IDS {
            check(Identifier::at_provider("github.com", id), &|user| user.federated.iter().any(|at| at.raw_id == id));
        }
    }
    assert!((500..2500).contains(&refusals), "the walk must both succeed and fail, but {refusals} steps failed");
}
