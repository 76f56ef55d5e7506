//! `a11y mcp --http`.

use std::process::Command;

use a11y_tests::http::{HttpClient, HttpServer, TOKEN, send};
use a11y_tests::named::{NamedDesktop, kill};
use a11y_tests::{App, TestDesktop, eventually};
use rustix::process::Signal;
use serde_json::json;

fn serve(desk: &TestDesktop, flags: &[&str]) -> HttpServer {
    HttpServer::start(&mut desk.a11y("", &[&["mcp", "--http", "0"], flags].concat()))
}

fn sdk_client(desk: &TestDesktop, server: &HttpServer, arguments: &[&str]) -> Command {
    let mut client = desk.command(a11y_tests::python_with_sdk());
    client.arg(TestDesktop::fixture("sdk_http_client.py")).env("A11Y_HTTP_TOKEN", TOKEN);
    client.arg(format!("http://{}/mcp", server.address)).args(arguments);
    client
}

#[test]
fn the_official_python_sdk_does_a_job_with_a_session_and_without_one() {
    let desk = TestDesktop::start();
    let (shared, private) = (serve(&desk, &[]), serve(&desk, &["--headless"]));
    for (number, (server, secret, revision)) in [
        (&private, None, "2025-11-25"),
        (&private, Some("a-secret-of-my-own"), "2026-07-28"),
        (&shared, None, "2026-07-28"),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(desk.window_count(), 0);
        let path = desk.0.home().join(format!("{number}.txt")).display().to_string();
        let output = sdk_client(&desk, server, &[&path]).args(secret).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(revision), "{output:?}");
        eventually("the file", || {
            std::fs::read_to_string(&path).ok().filter(|it| it == "Over HTTP")
        });
    }
}

#[test]
fn a_request_without_the_token_or_from_a_foreign_page_reaches_no_app() {
    let desk = TestDesktop::start();
    let app = crate::tally(&desk, &["tally"]);
    let server =
        serve(&desk, &["--allow-origins", "https://own.test", "--allow-hosts", "proxy.test"]);
    let (client, click) = (server.session(), |name| json!({"target": name, "window": "tally"}));
    let (longer, shorter) = (format!("Bearer {TOKEN}x"), format!("Bearer {}", &TOKEN[1..]));
    for (header, status) in [
        (("Authorization", ""), 401),
        (("Authorization", "Bearer "), 401),
        (("Authorization", &longer), 401),
        (("Authorization", &shorter), 401),
        (("Origin", "https://foreign.test"), 403),
        (("Origin", "null"), 403),
        (("Host", "foreign.test"), 403),
        (("Mcp-Session-Id", "made-up"), 404),
        (("A11y-Caller", "short"), 400),
    ] {
        assert_eq!(client.try_call("click", click("'A'"), &[header]).status, status, "{header:?}");
    }
    for body in [" ".repeat((8 << 20) + 1), "[".repeat(65)] {
        assert_eq!(client.send("POST", &[], &body).status, 413);
    }
    assert_eq!(send(&server.address, "GET /health", &[], "").message()["status"], "ok");
    let allowed = [("Origin", "https://own.test"), ("Host", "proxy.test:443")];
    client.try_call("click", click("'B'"), &allowed);
    assert_eq!(app.logs("click B"), ["click B"]);
}

#[test]
fn it_starts_neither_without_a_token_nor_beyond_the_loopback_unless_told() {
    let desk = TestDesktop::start();
    for (address, token, cause) in [
        ("0", "", "needs a token"),
        ("0", "short", "needs a token"),
        ("0.0.0.0:0", TOKEN, "--allow-remote"),
    ] {
        let output = desk
            .a11y("", &["mcp", "--http", address])
            .env("A11Y_HTTP_TOKEN", token)
            .output()
            .unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause)
        );
    }
}

#[test]
fn an_app_does_not_get_the_token_and_a_caller_does_not_get_anothers_refs() {
    let desk = TestDesktop::start();
    let server = serve(&desk, &[]);
    let (first, second) = (server.session(), server.session());
    let opened = first.call("open", json!({"what": "mousepad"}));
    let pid = opened.text.split_once("pid=").unwrap().1.split(|c: char| !c.is_ascii_digit()).next();
    let variables = std::fs::read(format!("/proc/{}/environ", pid.unwrap())).unwrap();
    assert!(!String::from_utf8_lossy(&variables).contains(TOKEN));
    let field = json!({"target": opened.ref_after("textbox"), "value": "x"});
    assert!(second.call("set", field.clone()).is_error);
    first.call("set", field).starts("verified");
}

#[test]
fn a_password_that_one_caller_has_typed_is_masked_for_another() {
    let desk = TestDesktop::start();
    let (app, server) = (desk.python("contacts.py", &[]), serve(&desk, &[]));
    let first = server.session();
    for (target, confirm) in [("'Password'", true), ("'Full name'", false)] {
        let arguments = json!({"window": "contacts", "target": target, "value": "hunter2-xyz", "confirm": confirm, "timeout_ms": 60_000});
        first.call("set", arguments);
    }
    app.logs("name hunter2-xyz");
    server.session().call("tree", json!({"window": "contacts"})).has("Full name").lacks("hunter");
}

#[test]
fn a_relative_path_is_in_the_callers_own_home() {
    let desk = TestDesktop::start();
    let server = serve(&desk, &["--headless"]);
    let client = server.session();
    desk.write("notes.txt", "the server's");
    NamedDesktop::existing(&desk, &client.desktop)
        .manage("run", &["--", "sh", "-c", "echo mine >~/notes.txt"]);
    client.call("open", json!({"what": "mousepad", "args": ["notes.txt"]})).has("mine");
}

/// Enters three lines that say whose they are, and returns one of its refs and one of its frames.
fn work(client: &HttpClient, number: usize, app: &App) -> (String, String) {
    let field =
        client.call("find", json!({"selector": "textbox", "window": "tally"})).ref_after("textbox");
    let lines = [1, 2, 3].map(|line| format!("{number}.{line}"));
    for line in &lines {
        client.call(
            "type",
            json!({"target": field, "text": format!("{line}\n"), "timeout_ms": 30_000}),
        );
    }
    assert_eq!(app.logs(&format!("line {number}.3")), lines.map(|line| format!("line {line}")));
    (field, client.call("screenshot", json!({})).ref_after("screenshot"))
}

#[test]
fn eight_callers_have_eight_desktops_and_the_end_of_one_disturbs_no_other() {
    let desk = TestDesktop::start();
    let server = serve(&desk, &["--headless", "--size", "800x700"]);
    let start = |number| {
        let client = server.session();
        let named = NamedDesktop::existing(&desk, &client.desktop);
        let app = named.python("tally.py", &["tally"]);
        (work(&client, number, &app), client, app, named.traces())
    };
    let all = std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3, 4, 5, 6, 7].map(|number| scope.spawn(move || start(number)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(server.client(&[]).initialize().status, 503);
    for (((field, frame), ..), (_, other, ..)) in all.iter().zip(all.iter().cycle().skip(1)) {
        assert!(other.call("type", json!({"target": field, "text": "crossed\n"})).is_error);
        assert!(other.call("click", json!({"frame": frame, "x": 50, "y": 150})).is_error);
    }

    let [killed, closed, others @ ..] = &all;
    kill(killed.3.processes().into_iter().find(|(_, name)| name == "Xvfb").unwrap().0);
    closed.1.send("DELETE", &[], "");
    eventually("both to end", || (killed.3.are_gone() && closed.3.are_gone()).then_some(()));
    let refusal = killed.1.try_call("apps", json!({}), &[]);
    assert!(refusal.status == 404 && refusal.body.contains("has died"), "{}", refusal.body);
    for (_, client, app, _) in others {
        client.call("click", json!({"target": "button 'A'"}));
        assert_eq!(app.logs("click A"), ["click A"]);
    }
    let newcomer = NamedDesktop::existing(&desk, &server.session().desktop).traces();
    server.process.signal(Signal::KILL);
    eventually("all to end", || {
        (newcomer.are_gone() && others.iter().all(|it| it.3.are_gone())).then_some(())
    });
}

#[test]
fn the_desktop_of_a_killed_client_ends_and_a_named_caller_is_told_of_its_own() {
    let desk = TestDesktop::start();
    let server = serve(&desk, &["--headless", "--idle-timeout", "5"]);
    let path = desk.0.home().join("out.txt").display().to_string();
    let client = App::start(sdk_client(&desk, &server, &[&path]).env("STAY", "1"));
    let instructions = client.take_until("its job", |line| line.starts_with("done")).concat();
    let name = instructions.split_once("view ").unwrap().1.split_once('`').unwrap().0;
    let traces = NamedDesktop::existing(&desk, name).traces();
    client.signal(Signal::KILL);

    let mut named = server.client(&[("A11y-Caller", "a-secret-of-my-own")]);
    named.initialize();
    let own = NamedDesktop::existing(&desk, &named.desktop);
    eventually("both to end", || (traces.are_gone() && own.info().is_none()).then_some(()));
    let mut again = server.client(&[("A11y-Caller", "a-secret-of-my-own")]);
    let listing = again.send("POST", &[], r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#);
    for refusal in [listing, again.try_call("apps", json!({}), &[])] {
        assert!(refusal.body.contains("connect again for a new desktop"), "{}", refusal.body);
    }
    again.initialize();
    let traces = NamedDesktop::existing(&desk, &again.desktop).traces();
    server.process.signal(Signal::TERM);
    server.process.take_until("its end", |line| line.contains("the server is stopping"));
    assert!(traces.are_gone());
}
