use firebowl_auth::{AdminEdit, Assertion, Change, Credentials, Edit, Error, FederatedOutcome, Identity, Intent};
use serde_json::json;

use crate::{ADA, START, World, claims, jwt, outcome};

const WEAK: &str = "WEAK_PASSWORD : Password should be at least 6 characters";

#[test]
fn sign_up_checks_its_credentials() {
    let long = "x".repeat(4097);
    let too_long = "PASSWORD_DOES_NOT_MEET_REQUIREMENTS : Password may contain at most 4096 characters";
    // Email, password, outcome, outcome under --strict.
    let cases = [
        ("bob@example.com", "123456", "ok", "ok"),
        ("bob@example.com", "🔑🔑🔑", "ok", "ok"),
        ("bob@example.com", "12345", WEAK, WEAK),
        ("bob@example.com", "ééééé", WEAK, WEAK),
        ("bob@example.com", &long, too_long, too_long),
        ("ADA@Example.com", "123", "EMAIL_EXISTS", "EMAIL_EXISTS"),
        ("bob", "123", "INVALID_EMAIL", "INVALID_EMAIL"),
        ("@example.com", "123456", "INVALID_EMAIL", "INVALID_EMAIL"),
        ("a@b@example.com", "123456", "INVALID_EMAIL", "INVALID_EMAIL"),
        ("bob@localhost", "123456", "ok", "INVALID_EMAIL"),
        ("b ob@example.com", "123456", "ok", "INVALID_EMAIL"),
    ];
    for (email, password, lenient, strict) in cases {
        for (mut world, expected) in [(World::new(), lenient), (World::strict(), strict)] {
            world.sign_up(ADA).unwrap();
            assert_eq!(outcome(world.sign_up(Credentials { email, password })), expected, "{email}");
        }
    }
}

#[test]
fn sign_in_says_what_was_wrong_unless_emails_are_private() {
    let mut world = World::new();
    world.sign_up(ADA).unwrap();
    let banned = world.sign_up(Credentials { email: "banned@example.com", ..ADA }).unwrap();
    world.update(&banned.user.uid, &AdminEdit { disabled: Some(true), ..AdminEdit::default() });
    let basic = Edit { email: Change::Set("none@example.com"), ..Edit::default() };
    world.run(|auth, cx| auth.create_user(cx, None, &AdminEdit { basic, ..AdminEdit::default() })).unwrap();

    // Email, password, outcome, outcome with private emails.
    let cases = [
        ("Ada@example.COM", "lovelace", "ok", "ok"),
        ("ada@example.com", "Lovelace", "INVALID_PASSWORD", "INVALID_LOGIN_CREDENTIALS"),
        ("none@example.com", "lovelace", "INVALID_PASSWORD", "INVALID_LOGIN_CREDENTIALS"),
        ("bob@example.com", "lovelace", "EMAIL_NOT_FOUND", "INVALID_LOGIN_CREDENTIALS"),
        ("banned@example.com", "lovelace", "USER_DISABLED", "USER_DISABLED"),
        ("ada@example.com", "", "MISSING_PASSWORD", "MISSING_PASSWORD"),
        ("", "", "INVALID_EMAIL", "INVALID_EMAIL"),
    ];
    for (email, password, open, private) in cases {
        for (privacy, expected) in [(false, open), (true, private)] {
            world.auth.config.improved_email_privacy = privacy;
            let result = world.run(|auth, cx| auth.check_password(cx, Credentials { email, password }));
            assert_eq!(outcome(result), expected, "{email} {password}");
        }
    }
}

#[test]
fn passwords_are_salted_and_never_kept() {
    let mut world = World::new();
    let ada = world.sign_up(ADA).unwrap().user.password.clone().unwrap();
    let bob = world.sign_up(Credentials { email: "bob@example.com", ..ADA }).unwrap().user.password.clone().unwrap();
    assert_ne!(ada.hash, bob.hash);
    assert!(!format!("{:?}", world.auth).contains(ADA.password));
    assert!(!String::from_utf8_lossy(&ada.hash).contains(ADA.password));
}

#[test]
fn linking_keeps_the_uid_and_the_profile() {
    let mut world = World::new();
    let guest = world.run(|auth, cx| auth.sign_up_anonymously(cx)).unwrap();
    let token = guest.tokens.id_token.as_str();
    let edit = Edit { display_name: Change::Set("Guest"), ..Edit::default() };
    world.run(|auth, cx| auth.update_own_account(cx, token, &edit)).unwrap();

    let linked = world.run(|auth, cx| auth.sign_up_with_password(cx, ADA, None, Some(token))).unwrap();
    assert_eq!((&linked.user.uid, linked.is_new_user), (&guest.user.uid, false));
    assert_eq!(linked.user.display_name.as_deref(), Some("Guest"));
    assert_eq!(claims(&linked.tokens.id_token)["firebase"]["sign_in_provider"], "password");

    let other = world.run(|auth, cx| auth.sign_up_anonymously(cx)).unwrap().tokens.id_token;
    for token in [&other, &linked.tokens.id_token] {
        let again = world.run(|auth, cx| auth.sign_up_with_password(cx, ADA, None, Some(token)));
        assert_eq!(outcome(again), "EMAIL_EXISTS");
    }
}

#[test]
fn strict_mode_limits_what_a_user_may_edit() {
    let (name, url) = ("n".repeat(257), "u".repeat(2049));
    let cases = [
        (Edit { email: Change::Set("new@example.com"), ..Edit::default() }, Error::UnverifiedEmailChange),
        (Edit { display_name: Change::Set(&name), ..Edit::default() }, Error::ProfileAttributeTooLong("Display name")),
        (Edit { photo_url: Change::Set(&url), ..Edit::default() }, Error::ProfileAttributeTooLong("Photo URL")),
    ];
    for (edit, refusal) in cases {
        for (mut world, expected) in [(World::new(), None), (World::strict(), Some(refusal))] {
            world.auth.config.improved_email_privacy = true;
            let token = world.sign_up(ADA).unwrap().tokens.id_token;
            assert_eq!(world.run(|auth, cx| auth.update_own_account(cx, &token, &edit)).err(), expected);
        }
    }
}

#[test]
fn custom_tokens() {
    let aud = "https://identitytoolkit.googleapis.com/google.identity.identitytoolkit.v1.IdentityToolkit";
    let good = json!({"aud": aud, "uid": "u", "exp": START + 1});
    let invalid = "INVALID_CUSTOM_TOKEN";
    // Token, code, code under --strict.
    let cases = [
        (jwt(&good, "c2ln"), "ok", "ok"),
        (jwt(&good, ""), "ok", invalid),
        (jwt(&json!({"aud": aud, "uid": "u", "exp": START}), "c2ln"), "ok", invalid),
        (jwt(&json!({"aud": "demo", "uid": "u", "exp": START + 1}), "c2ln"), invalid, invalid),
        (r#"{"uid": 7}"#.to_owned(), "ok", invalid),
        (r#"{"uid": ""}"#.to_owned(), "MISSING_IDENTIFIER", invalid),
        (r#"{"uid": "u", "claims": []}"#.to_owned(), "INVALID_CLAIMS", invalid),
        (r#"{"uid": "u", "claims": {"sub": "root"}}"#.to_owned(), "FORBIDDEN_CLAIM", invalid),
        ("{uid".to_owned(), invalid, invalid),
        (String::new(), invalid, invalid),
    ];
    for (token, lenient, strict) in cases {
        for (mut world, expected) in [(World::new(), lenient), (World::strict(), strict)] {
            let outcome = outcome(world.run(|auth, cx| auth.sign_in_with_custom_token(cx, &token)));
            assert_eq!(outcome.split(" : ").next(), Some(expected), "{token}");
        }
    }
}

#[test]
fn strict_mode_does_not_let_github_vouch_for_an_address() {
    let email = Some(ADA.email.to_owned());
    let identity = Identity { provider: "github.com".into(), raw_id: "1".into(), email, ..Identity::default() };
    let assertion = Assertion { identity, email_verified: true, attributes: None };
    for (mut world, needs_confirmation) in [(World::new(), false), (World::strict(), true)] {
        world.sign_up(ADA).unwrap();
        let outcome = world.run(|auth, cx| auth.sign_in_with_provider(cx, &assertion, Intent::SignIn)).unwrap();
        assert_eq!(matches!(outcome, FederatedOutcome::NeedsConfirmation(_)), needs_confirmation);
    }
}
