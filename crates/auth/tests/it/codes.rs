use firebowl_auth::{Action, Intent, LinkTarget, Message, PhoneProof, Recipient, SmsAnswer, TotpSecret};

use crate::{ADA, World, outcome};

#[test]
fn totp_matches_rfc_6238() {
    let secret = TotpSecret(*b"12345678901234567890");
    for (seconds, code) in [(59, "287082"), (1_111_111_109, "081804"), (20_000_000_000, "353130")] {
        assert_eq!(secret.code_at(seconds), code);
    }
}

#[test]
fn only_strict_mode_expires_codes_and_refuses_unknown_tenants() {
    let cases =
        [(World::new(), ["ok"; 3]), (World::strict(), ["EXPIRED_OOB_CODE", "SESSION_EXPIRED", "TENANT_NOT_FOUND"])];
    for (mut world, expected) in cases {
        let target = LinkTarget { origin: "http://localhost", api_key: "key", continue_url: None };
        let to = Recipient::Address(ADA.email);
        let email = world.run(|auth, cx| auth.create_action_code(cx, Action::SignIn, to, None, target)).unwrap();
        let (session, sent) = world.run(|auth, cx| (auth.start_phone_sign_in(cx, "+1 555-555-0100"), cx.sent.pop()));
        let Some(Message::Sms { phone_number, code }) = sent else { panic!("no SMS was sent") };
        assert_eq!(phone_number, "+15555550100");

        world.now_seconds += 3601;
        let proof = PhoneProof::Sms(SmsAnswer { session_info: session.as_ref().unwrap(), code: &code });
        let outcomes = world.run(|auth, cx| {
            [
                outcome(auth.check_action_code(cx, &email.code)),
                outcome(auth.sign_in_with_phone(cx, proof, Intent::SignIn)),
                outcome(auth.tenant("acme", cx.strict)),
            ]
        });
        assert_eq!(outcomes, expected);
    }
}
