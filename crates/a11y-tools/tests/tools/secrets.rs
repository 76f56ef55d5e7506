//! A secret is in no output, by whichever route it went in.

use a11y_fake::Fake;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::Guarded;

const LOGIN: &str = r#"
    window "Login" app=login
      menubar
        menuitem "Bearbeiten" opens
          menu
            menuitem "Einfügen"
      textbox "Code" focused id=code at=10,10,100,20
      textbox "Key" password id=key at=10,40,100,20
      textbox "Echo" id=echo at=10,70,100,20
      button "Wklej" at=10,100,100,20
      button "Show" at=10,130,100,20
      text "Waiting" id=status
"#;

/// The steps of each way into the password field.
fn routes(secret: &str) -> Vec<Value> {
    let keys = secret.chars().map(String::from).collect::<Vec<_>>().join(" ");
    let (copy, (start, end)) = (json!({"tool": "clipboard", "text": secret}), secret.split_at(3));
    let typed = |text| json!({"tool": "type", "target": "'Key'", "text": text});
    vec![
        json!([{"tool": "set", "target": "'Key'", "value": secret}]),
        json!([typed(secret)]),
        json!([typed(start), typed(end)]),
        json!([{"tool": "type", "target": "'Key'", "text": secret, "paste": true}]),
        json!([{"tool": "key", "target": "'Key'", "keys": keys}]),
        json!([copy, {"tool": "key", "target": "'Key'", "keys": "Cmd+V"}]),
        json!([copy, {"tool": "menu", "path": "Bearbeiten > Einfügen"}]),
        json!([copy, {"tool": "click", "target": "'Wklej'"}]),
    ]
}

/// An app that gives its password away wherever it can, once Show is pressed.
fn leaky(secret: &str) -> Guarded {
    let guarded = Guarded::new(LOGIN, json!({"confirm_passwords": false}));
    for name in ["Einfügen", "Wklej"] {
        guarded.fake.on(name, |fake| fake.put("Key", &fake.paste()));
    }
    let secret = secret.to_owned();
    guarded.fake.on("Show", move |fake: &Fake| {
        fake.put("Echo", &format!("it is {secret}"));
        fake.replace("Waiting", &format!("Bad: {}", &secret[..secret.len() - 2]));
        fake.replace("window \"Login\"", &format!("window \"{}\"", secret.to_uppercase()));
    });
    guarded
}

/// All that is said and written after Show.
fn output(guarded: &Guarded) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [flow, report] = ["flow.yaml", "report.xml"].map(|name| folder.path().join(name));
    let failing = json!([{"tool": "read", "target": "'Echo'"}, {"tool": "click", "target": "text 'Bad'", "timeout_ms": 0}]);
    let calls = [
        ("events", json!({"action": "start"})),
        ("click", json!({"target": "'Show'"})),
        ("events", json!({"timeout_ms": 1000})),
        ("apps", json!({})),
        ("tree", json!({})),
        ("find", json!({"selector": "*"})),
        ("read", json!({"target": "'Echo'"})),
        ("read", json!({"target": "'Echo'", "search": "it is"})),
        ("ocr", json!({})),
        ("clipboard", json!({})),
        ("save_flow", json!({"path": flow})),
        ("run", json!({"steps": failing, "junit": report})),
    ];
    let replies = calls.map(|(tool, arguments)| guarded.call(tool, arguments)).join("\n");
    replies + &[flow, report].map(|file| std::fs::read_to_string(file).unwrap()).concat()
}

proptest! {
    #![proptest_config(Config { cases: 2, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_route_leaves_a_secret_in_any_output(secret in "[a-z0-9]{5}[a-z0-9$%&*,.]{7,12}") {
        let check = |steps: &Value| {
            let guarded = leaky(&secret);
            let entered = guarded.call("run", json!({"steps": steps}));
            assert!(!entered.starts_with("error"), "{steps}: {entered}");
            let said = (entered + &output(&guarded)).to_lowercase();
            assert!(said.contains("it is ••••"), "{steps}: {said}");
            for start in 0..=secret.len() - 8 {
                assert!(!said.contains(&secret[start..start + 8]), "{steps}: {said}");
            }
        };
        let routes = routes(&secret);
        std::thread::scope(|scope| routes.iter().for_each(|steps| _ = scope.spawn(|| check(steps))));
    }
}

fn with_secret(outline: &str, apps: &[&str], urls: &[&str]) -> Guarded {
    let source = json!({"Variable": {"name": "ERP", "value": "c0rrect-h0rse"}});
    Guarded::new(
        outline,
        json!({"secrets": {"erp": {"source": source, "apps": apps, "urls": urls}}}),
    )
}

#[test]
fn a_named_secret_goes_only_where_the_config_says_and_a_flow_keeps_its_name() {
    let write = json!({"tool": "set", "target": "'Echo'", "secret": "erp"});
    with_secret(LOGIN, &["other"], &[]).refuses("denied", json!([write]));

    let (guarded, folder) = (with_secret(LOGIN, &["login"], &[]), tempfile::tempdir().unwrap());
    let reply = guarded.call("run", json!({"steps": [write]}));
    assert!(reply.contains(r#"verified: textbox "Echo" = "${secret:erp}""#), "{reply}");
    assert!(guarded.fake.log().concat().contains("c0rrect-h0rse"));
    let path = folder.path().join("flow.yaml");
    guarded.call("save_flow", json!({"path": path}));
    let saved = std::fs::read_to_string(path).unwrap();
    assert!(saved.contains("secret: erp") && !saved.contains("h0rse"), "{saved}");

    let unknown = guarded.call("type", json!({"secret": "hunter2"}));
    assert!(unknown.ends_with("use one of: \"erp\"") && !unknown.contains("hunter2"), "{unknown}");
}

#[test]
fn a_frame_of_another_site_does_not_get_the_pages_secret() {
    let page = r#"
        window "Browser"
          document "ERP" = "https://erp.example/login" web
            textbox "Own" password web
            document "Ad" = "https://ads.example/" web
              textbox "Foreign" password web
    "#;
    let guarded = with_secret(page, &[], &["erp.example"]);
    guarded.refuses("denied", json!([{"tool": "set", "target": "'Foreign'", "secret": "erp"}]));
    guarded.sends("set", json!({"target": "'Own'", "secret": "erp"}));
}

#[test]
fn an_empty_field_that_is_labelled_as_a_password_is_taken_for_one() {
    let form = "window\n  textbox \"Confirm password:\" = \"\"\n  textbox \"Password hint\" = \"\"";
    let guarded = Guarded::new(form, json!({}));
    let write = json!({"tool": "set", "target": "'Confirm password:'", "value": "hunter2"});
    guarded.refuses("confirmation_required", json!([write]));
    guarded.sends("set", json!({"target": "'Password hint'", "value": "my cat"}));
}

#[test]
fn a_password_that_was_never_seen_to_arrive_does_not_account_for_the_next() {
    let guarded = leaky("summer-5un");
    guarded.call("clipboard", json!({"text": "summer-5un"}));
    guarded.fake.on("Key", |fake| fake.put("Key", ""));
    guarded.call("type", json!({"target": "'Key'", "text": "winter-m0n"}));
    guarded.call("click", json!({"target": "'Wklej'"}));
    assert!(guarded.call("click", json!({"target": "'Show'"})).contains("it is ••••"));
}

#[test]
fn what_is_typed_at_a_terminals_prompt_is_sent_and_masked() {
    let guarded =
        Guarded::new("window\n  textbox \"Shell\" = \"Password: \" terminal focused", json!({}));
    guarded.fake.on("Shell", |fake| fake.put("Shell", "Password: "));
    let typed = guarded.call("type", json!({"text": "winter-m00n"}));
    assert!(typed.starts_with("sent: "), "{typed}");
    guarded.fake.put("Shell", "no such command: winter-m00n");
    assert!(guarded.call("tree", json!({})).contains("no such command: ••••"));
}

#[test]
fn a_flow_keeps_no_text_that_a_field_or_an_option_names_as_a_secret() {
    let form = "window \"Mail\" app=mail\n  textbox \"API key:\"\n  textbox \"Secretary\"";
    let (guarded, folder) = (Guarded::new(form, json!({})), tempfile::tempdir().unwrap());
    let words = [
        "--access-token",
        "k3y-one",
        "--password=k3y&two",
        "imap://ada:k3y-3@host/?token=k3y-four&to=bob",
    ];
    guarded.call("open", json!({"what": "mail", "args": words}));
    guarded.sends("set", json!({"target": "'API key:'", "value": "k3y-five"}));
    guarded.sends("set", json!({"target": "'Secretary'", "value": "Grace"}));
    let path = folder.path().join("flow.yaml");
    guarded.call("save_flow", json!({"path": path}));
    let saved = std::fs::read_to_string(path).unwrap();
    assert!(["k3y", "two"].iter().all(|part| !saved.contains(part)), "{saved}");
    assert!(
        ["imap://ada:${", "&to=bob", "Grace"].iter().all(|part| saved.contains(part)),
        "{saved}"
    );
}
