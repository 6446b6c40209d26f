use firebowl_auth::{AdminEdit, Change, Edit, MalformedJwt, decode_claims};
use serde_json::{Value, json};

use crate::{ADA, START, World, claims, jwt, outcome};

#[test]
fn claims_decode_from_either_alphabet() {
    let payload = || Ok(json!({"a": ">>>???"}));
    let cases = [
        ("e30.eyJhIjoiPj4-Pz8_In0.", payload()),
        ("e30.eyJhIjoiPj4-Pz8_In0=.c2ln", payload()),
        ("e30=.eyJhIjoiPj4+Pz8/In0=.", payload()),
        ("e30.eyJhIjoiPj4+Pz8/In0", payload()),
        ("owner", Err(MalformedJwt::Parts)),
        ("e30.e30.e30.e30", Err(MalformedJwt::Parts)),
        ("e30.é.", Err(MalformedJwt::Base64)),
        ("e30.W10.", Err(MalformedJwt::Json)),
        ("..", Err(MalformedJwt::Json)),
    ];
    for (token, expected) in cases {
        assert_eq!(decode_claims(token).map(Value::Object), expected, "{token}");
    }
}

#[test]
fn a_refresh_keeps_the_sign_in_and_picks_up_the_account() {
    let mut world = World::new();
    let token = r#"{"uid": "ada", "claims": {"plan": "session", "user_id": "root"}}"#;
    let first = world.run(|auth, cx| auth.sign_in_with_custom_token(cx, token)).unwrap();
    let edit = AdminEdit {
        basic: Edit { email: Change::Set("Ada@example.com"), display_name: Change::Set("Ada"), ..Edit::default() },
        phone_number: Change::Set("+15555550100"),
        custom_claims: Change::Set(r#"{"plan": "account", "role": "editor", "email": "x@example.com"}"#),
        ..AdminEdit::default()
    };
    world.update("ada", &edit);
    // A sign-in elsewhere does not move this session's auth_time.
    world.now_seconds += 60;
    assert!(!world.run(|auth, cx| auth.sign_in_with_custom_token(cx, token)).unwrap().is_new_user);

    let refreshed = world.run(|auth, cx| auth.refresh(cx, &first.tokens.refresh_token)).unwrap();
    assert_eq!(refreshed.tokens.refresh_token, first.tokens.refresh_token);
    let expected = json!({
        "iss": "https://securetoken.google.com/demo", "aud": "demo", "sub": "ada", "user_id": "ada",
        "auth_time": START, "iat": START + 60, "exp": START + 3660,
        "name": "Ada", "email": "ada@example.com", "email_verified": false, "phone_number": "+15555550100",
        "plan": "session", "role": "editor",
        "firebase": {
            "sign_in_provider": "custom",
            "identities": {"email": ["ada@example.com"], "phone": ["+15555550100"]},
        },
    });
    assert_eq!(claims(&refreshed.tokens.id_token), expected);
}

#[test]
fn what_ends_a_session() {
    let basic = |basic| AdminEdit { basic, ..AdminEdit::default() };
    let cases = [
        (basic(Edit { display_name: Change::Set("Ada"), ..Edit::default() }), "ok"),
        (basic(Edit { email: Change::Set("ADA@example.com"), ..Edit::default() }), "ok"),
        (basic(Edit { email: Change::Set("new@example.com"), ..Edit::default() }), "TOKEN_EXPIRED"),
        (basic(Edit { password: Change::Set("another"), ..Edit::default() }), "TOKEN_EXPIRED"),
        (AdminEdit { custom_claims: Change::Set("{}"), ..AdminEdit::default() }, "ok"),
        (AdminEdit { valid_since_seconds: Some(START), ..AdminEdit::default() }, "ok"),
        (AdminEdit { valid_since_seconds: Some(START + 1), ..AdminEdit::default() }, "TOKEN_EXPIRED"),
        (AdminEdit { disabled: Some(true), ..AdminEdit::default() }, "USER_DISABLED"),
    ];
    for (edit, expected) in cases {
        let mut world = World::new();
        let ada = world.sign_up(ADA).unwrap();
        world.now_seconds += 1;
        world.update(&ada.user.uid, &edit);
        assert_eq!(world.run(|auth, cx| outcome(auth.user_of(cx, &ada.tokens.id_token))), expected, "{edit:?}");
        assert_eq!(world.run(|auth, cx| outcome(auth.refresh(cx, &ada.tokens.refresh_token))), expected, "{edit:?}");
    }
}

#[test]
fn a_new_password_ends_every_session_but_the_new_one() {
    let mut world = World::new();
    let old = world.sign_up(ADA).unwrap().tokens;
    world.now_seconds += 5;
    let edit = Edit { password: Change::Set("babbage"), ..Edit::default() };
    let new = world.run(|auth, cx| auth.update_own_account(cx, &old.id_token, &edit)).unwrap().1.unwrap();
    assert_eq!(claims(&new.id_token)["auth_time"], START + 5);
    assert_eq!(world.run(|auth, cx| outcome(auth.refresh(cx, &old.refresh_token))), "TOKEN_EXPIRED");
    assert_eq!(world.run(|auth, cx| outcome(auth.refresh(cx, &new.refresh_token))), "ok");
}

#[test]
fn a_refresh_token_needs_only_its_account() {
    // {"project":"demo","uid":"ada","provider":"custom","auth_time":1700000000}: pages keep these, so it must not change.
    let stored =
        "firebowl1_eyJwcm9qZWN0IjoiZGVtbyIsInVpZCI6ImFkYSIsInByb3ZpZGVyIjoiY3VzdG9tIiwiYXV0aF90aW1lIjoxNzAwMDAwMDAwfQ";
    let from_production = format!("AMf-{}", "x".repeat(200));
    let cases = [
        ("demo", "ada", stored, "ok"),
        ("demo", "bob", stored, "USER_NOT_FOUND"),
        ("other", "ada", stored, "USER_NOT_FOUND"),
        ("demo", "ada", &from_production, "TOKEN_EXPIRED"),
        ("demo", "ada", "nonsense", "INVALID_REFRESH_TOKEN"),
        ("demo", "ada", "firebowl1_e30", "INVALID_REFRESH_TOKEN"),
    ];
    for (project, uid, token, expected) in cases {
        let mut world = World { project, ..World::new() };
        world.run(|auth, cx| auth.create_user(cx, Some(uid), &AdminEdit::default())).unwrap();
        assert_eq!(world.run(|auth, cx| outcome(auth.refresh(cx, token))), expected, "{project} {uid} {token}");
    }
}

#[test]
fn id_tokens_expire_only_in_strict_mode() {
    let mock = |aud: &str, uid: &str, exp: i64| {
        jwt(&json!({"aud": aud, "sub": uid, "iat": 0, "exp": exp, "firebase": {"sign_in_provider": "custom"}}), "")
    };
    // Token, outcome, outcome under --strict.
    let cases = [
        (mock("demo", "ada", START + 1), "ok", "ok"),
        (mock("demo", "ada", 3600), "ok", "TOKEN_EXPIRED"),
        (mock("other", "ada", START + 1), "ok", "INVALID_ID_TOKEN"),
        (mock("demo", "bob", START + 1), "USER_NOT_FOUND", "USER_NOT_FOUND"),
        (jwt(&json!({"sub": "ada"}), ""), "INVALID_ID_TOKEN", "INVALID_ID_TOKEN"),
        ("nonsense".to_owned(), "INVALID_ID_TOKEN", "INVALID_ID_TOKEN"),
    ];
    for (token, lenient, strict) in cases {
        for (mut world, expected) in [(World::new(), lenient), (World::strict(), strict)] {
            world.run(|auth, cx| auth.create_user(cx, Some("ada"), &AdminEdit::default())).unwrap();
            assert_eq!(world.run(|auth, cx| outcome(auth.user_of(cx, &token))), expected, "{token}");
        }
    }
}
