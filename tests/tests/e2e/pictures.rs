//! Compares screenshots with what the app paints and what the X server shows.

use a11y_tests::{Picture, TestDesktop, Toolkit, eventually};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{BLUE, Form, GREEN, Painted, RED};

const RING: [u8; 3] = [0xff, 0x60, 0];

#[test]
fn a_picture_is_of_just_the_window_the_element_or_the_region() {
    for scale in [1, 2] {
        let mut painted = Painted::open(&["tree"], scale);
        let mut shoot = |arguments| painted.mcp.call("screenshot", arguments).picture();
        let (window, canvas) = (shoot(json!({})), shoot(json!({"target": "img"})));
        assert_eq!((window.size.0, window.at(0, 0)), (480 * scale, RED));
        assert_eq!(canvas.size, (480 * scale, 300 * scale));
        assert_eq!([canvas.at(0, 0), *canvas.pixels.last().unwrap()], [RED, GREEN]);
        assert!(
            shoot(json!({"region": "440,260,40,40"})).pixels == vec![GREEN; 1600 * scale * scale]
        );
        assert_eq!(shoot(json!({"target": "img", "max_width": 120})).size, (120, 75));
    }
}

#[test]
fn each_display_has_its_own_picture_and_coordinates() {
    let mut painted = Painted::open(&[], 1);
    for (name, place, output) in
        [("left", "600/150x1000/250+0+0", "screen"), ("right", "1000/250x800/200+600+100", "none")]
    {
        assert!(
            painted
                .desk
                .command("xrandr")
                .args(["--setmonitor", name, place, output])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    let mut shoot = |display: &str| painted.mcp.call("screenshot", json!({"display": display}));
    let (left, right, all) = (shoot("left").picture(), shoot("right"), shoot("all").picture());
    shoot("third").starts("error not_found: ").has("display right at=600,100,1000,800");
    assert!(left.size == (600, 1000) && left.find(RED).is_some() && left.find(GREEN).is_none());
    assert!(all.size.0 <= 1568 && all.find(RED).is_some() && all.find(GREEN).is_some());
    let (x, y) = right.picture().find(GREEN).unwrap();
    assert_eq!(painted.desk.screen().find(GREEN), Some((x + 600, y + 100)));
    painted.click_at(&right.frame(), x, y).starts("sent: ");
    assert_eq!(painted.log()[0], "press 1 459,279");
}

#[test]
fn a_covered_or_half_hidden_window_shows_its_own_pixels_with_a_compositor_or_without() {
    for composited in [false, true] {
        let mut painted = Painted::open(&[], 1);
        let (plain, bare) = (painted.screenshot().picture(), painted.desk.screen().at(0, 0));
        let _compositor = composited.then(|| painted.desk.app("xcompmgr", &[]));
        // The compositor blanks the screen as it starts, and then paints the windows on its own
        // background.
        eventually("the screen to be painted", || {
            let screen = painted.desk.screen();
            screen.find(GREEN).filter(|_| composited == (screen.at(0, 0) != bare))
        });
        painted
            .mcp
            .call("window", json!({"action": "move", "x": 1400, "y": 300}))
            .starts("verified");
        assert!(painted.screenshot().picture().at(460, 280) == GREEN);
        painted
            .mcp
            .call("window", json!({"action": "move", "x": 400, "y": 300}))
            .starts("verified");
        let decoy = painted.desk.python("decoy.py", &[]);
        painted.desk.mcp_on(&decoy, "window");
        eventually("the decoy to cover it", || {
            painted.desk.screen().find(GREEN).is_none().then_some(())
        });
        assert!(painted.screenshot().has("\"Decoy\" of decoy lies over it").picture() == plain);
    }
}

#[test]
fn a_frozen_app_is_pictured_and_what_covers_it_is_named() {
    let mut painted = Painted::open(&["tree"], 1);
    painted.app.signal(Signal::STOP);
    assert_eq!(painted.screenshot().has("does not answer").picture().at(460, 280), GREEN);
    let decoy = painted.desk.python("decoy.py", &[]);
    painted.desk.mcp_on(&decoy, "window");
    painted.screenshot().has("\"Decoy\" of decoy covers it, and shows in its place");
}

#[test]
fn a_covered_browser_is_pictured_as_it_is_now() {
    let desk = TestDesktop::start();
    let browser = desk.browser("web_colour.html");
    let mut mcp = desk.mcp_on(&browser, "button 'Blue'");
    let decoy = desk.python("decoy.py", &[]);
    desk.mcp_on(&decoy, "window");
    browser.logs("hidden");
    mcp.click("button 'Blue'");
    browser.logs("blue");
    assert!(mcp.call("screenshot", json!({})).picture().find(BLUE).is_some());
}

#[test]
fn a_window_that_is_missing_or_minimized_gives_no_picture() {
    let mut painted = Painted::open(&[], 1);
    let missing = painted.mcp.call("screenshot", json!({"window": "nothing"}));
    assert!(missing.starts("error not_found: ").images().is_empty());
    let minimized = painted.mcp.call("window", json!({"action": "minimize", "screenshot": true}));
    minimized.starts("verified: ").has("\nno screenshot: ");
    painted.screenshot().starts("error occluded: ").has("minimized");
}

#[test]
fn an_action_or_a_run_shows_the_dialog_that_it_opened() {
    let mut form = Form::open(Toolkit::Qt6);
    let asked = form.mcp.call("click", json!({"target": "'Ask'", "screenshot": true}));
    assert!(
        asked.starts("changed: ").has(" of dialog \"Replace contact?\"").picture().size.0 <= 640
    );
    let steps = json!([{"tool": "click", "target": "'Cancel'"}]);
    let ran = form.mcp.call("run", json!({"steps": steps, "screenshot": true}));
    assert!(ran.has(" of window \"Contact\"").picture().size.0 <= 640);
}

#[test]
fn the_shell_saves_pictures_and_clicks_them_within_a_run() {
    let mut painted = Painted::open(&[], 1);
    let (desk, path) = (&painted.desk, painted.desk.0.home().join("my shot.jpg"));
    assert!(desk.shell(&["screenshot", "painted", "--path", "my shot.jpg"]).status.success());
    assert!(Picture::first_frame(&path).find(GREEN).is_some());
    assert_eq!(
        desk.shell(&["screenshot", "painted", "--path", "~/my shot.jpg"]).status.code(),
        Some(2)
    );

    let mut command = desk.command(a11y_tests::binary("a11y"));
    let unnamed = command
        .args(["screenshot", "painted", "--json"])
        .env("TMPDIR", desk.0.home())
        .output()
        .unwrap();
    let reply: Value = serde_json::from_slice(&unnamed.stdout).unwrap();
    assert_eq!(
        Picture::from_png(&std::fs::read(reply["path"].as_str().unwrap()).unwrap()).size,
        (480, 300)
    );

    let click = json!({"tool": "click", "x": 60, "y": 65, "frame": "last"});
    let run = |steps: Value| {
        let steps = steps.to_string();
        desk.shell(&["run", "--no-daemon", "-w", "painted", "--steps", &steps]).status.success()
    };
    assert!(!run(json!([click])));
    assert!(run(json!([{"tool": "screenshot", "path": "step.png"}, click])));
    assert_eq!(painted.log(), ["press 1 Launch", "release Launch"]);
}

#[test]
fn the_cursor_shows_to_a_person_alone_and_is_in_nobodys_way() {
    let mut painted = Painted::open(&[], 1);
    let mut other = painted.desk.mcp();
    let whole = json!({"display": "primary", "max_width": 1568});
    let (before, corner) = (
        other.call("screenshot", whole.clone()).picture(),
        painted.desk.screen().find(RED).unwrap(),
    );
    painted.serve_with(&["--cursor"]);
    // The ring is visible only briefly, so repeat everything until it was visible throughout.
    let (ring, pictures, apps) = eventually("the ring", || {
        let frame = painted.screenshot().frame();
        painted.click_at(&frame, 60, 65).starts("sent: ");
        painted.click_at(&frame, 60, 65).starts("sent: ");
        let pictures =
            [&mut painted.mcp, &mut other].map(|mcp| mcp.call("screenshot", whole.clone()));
        let apps = other.call("apps", json!({}));
        Some((painted.desk.screen().find(RING)?, pictures, apps))
    });
    assert!(
        ring.0.abs_diff(corner.0 + 50) <= 2 && ring.1.abs_diff(corner.1 + 55) <= 2,
        "{ring:?} {corner:?}"
    );
    assert!(pictures.iter().all(|reply| reply.picture() == before));
    apps.has(&format!("\"Painted\" [{}] focused", apps.ref_after("\"Painted\""))).lacks("a11y");
    assert!(
        painted
            .log()
            .chunks(4)
            .all(|clicks| clicks == ["press 1 Launch", "release Launch"].repeat(2))
    );
    eventually("the ring to go", || painted.desk.screen().find(RING).is_none().then_some(()));
}

#[test]
fn the_library_reads_clicks_and_records() {
    let mut painted = Painted::open(&[], 1);
    let mut example = painted.desk.command(a11y_tests::binary("examples/canvas"));
    let log = painted.desk.write("audit.jsonl", "");
    example.env("A11Y_AUDIT_LOG", &log).args(["painted", "Paint", "click.gif"]);
    let output = example.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let tool = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["tool"].take();
    let logged: Vec<_> = std::fs::read_to_string(log).unwrap().lines().map(tool).collect();
    assert_eq!(logged, ["record", "ocr", "click", "record"]);
    assert_eq!(painted.log(), ["press 1 Paint", "release Paint"]);
    assert_eq!(Picture::last_frame(&painted.desk.0.home().join("click.gif")).at(460, 280), BLUE);
}
