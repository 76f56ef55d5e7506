//! The settings for finding out why a call went wrong: `log` and `time_scale`.

use a11y_tests::{TestDesktop, Toolkit};

#[test]
fn the_debug_log_goes_to_the_commands_stderr_and_holds_no_text() {
    let desk = TestDesktop::start();
    let app = desk.form(Toolkit::Gtk3);
    let (_ready, window) = (desk.mcp_on(&app, "textbox 'City:'"), app.window());
    for (city, flags) in [("Quito", [].as_slice()), ("Lusaka", &["--no-daemon"])] {
        let arguments = [flags, &["set", "textbox 'City:'", city, "-w", &window]].concat();
        let output = desk.a11y("logger", &arguments).env("A11Y_LOG", "debug").output().unwrap();
        app.logs(&format!("city \"{city}\""));
        let [reply, log] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(reply.starts_with("verified: ") && !reply.contains("stage="), "{reply}");
        for stage in ["resolve", "deliver", "settle", "total"] {
            assert!(log.contains(&format!("stage=\"{stage}\" took=")), "no {stage} in {log}");
        }
        assert!(
            log.contains("read back as wanted") && !log.contains(city) && !log.contains("City"),
            "{log}"
        );
    }
    // The daemon logs for the command that asks, and for no other.
    assert_eq!(
        desk.a11y("logger", &["tree"])
            .envs([("A11Y_LOG", ""), ("A11Y_TIME_SCALE", "")])
            .output()
            .unwrap()
            .stderr,
        b""
    );
}

#[test]
fn a_larger_time_scale_waits_for_a_slow_app() {
    let desk = TestDesktop::start();
    let app = desk.python("slow.py", &[]);
    let _ready = desk.mcp_on(&app, "button 'Start'");
    let reply =
        desk.cli("", &["--time-scale", "10", "click", "button 'Start'", "-w", &app.window()]);
    app.logs("finished");
    reply.starts("changed: ").has("Finished");
}
