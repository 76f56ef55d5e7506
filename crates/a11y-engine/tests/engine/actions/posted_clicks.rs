//! Clicks that are posted to a window in the background.

use std::time::Duration;

use a11y_core::backend::{Backends, Delivery, Gesture, Input, Keyboard, NativeId, PointerTarget};
use a11y_core::keys::Chord;
use a11y_core::{Deadline, OnScreen, Point, Result};
use a11y_engine::{Caller, CallerKind, Engine, Settings};
use a11y_fake::Fake;

use crate::{Harness, at, text};

const APP: &str = r#"
    window "Mail"
      listbox "Folders" at=0,0,100,40
        option "Inbox" inert at=0,0,100,20
        option "Sent" inert at=0,20,100,20
      button "Send" inert at=0,50,100,20
      button "Delete" inert at=0,80,100,20
      text "Idle" id=status
"#;
const REAL_CLICK_ON_INBOX: &str = "Left click x1 at 1050,1010";

/// The fake's input, on a system that can post clicks. `on_click` is what the app makes of one.
struct Posting {
    fake: Fake,
    on_click: fn(&Fake),
}

impl Keyboard for Posting {
    fn type_text(&self, _: NativeId, _: &str, _: Duration, _: &Deadline) -> Result<()> {
        unreachable!("nothing is typed")
    }

    fn press(&self, _: NativeId, _: &[Chord], _: Duration, _: &Deadline) -> Result<()> {
        unreachable!("no key is pressed")
    }
}

impl Input for Posting {
    fn pointer(&self, deadline: &Deadline) -> Result<Point<OnScreen>> {
        self.fake.pointer(deadline)
    }

    fn point(&self, target: PointerTarget, gesture: &Gesture, deadline: &Deadline) -> Result<()> {
        self.fake.point(target, gesture, deadline)
    }

    fn can_post_clicks(&self) -> bool {
        true
    }

    fn post_click(&self, _: PointerTarget, _: &Deadline) -> Result<Delivery> {
        (self.on_click)(&self.fake);
        Ok(Delivery::Accepted)
    }
}

fn harness(settings: Settings, on_click: fn(&Fake)) -> Harness {
    let mut harness = Harness::unread(APP);
    let input = Box::new(Posting { fake: harness.fake.clone(), on_click });
    harness.engine = Engine::new(Backends { input, ..harness.fake.backends() });
    harness.caller = Caller::new(CallerKind::Library, settings);
    harness.call().tree(&crate::window("pid:1"), &Default::default()).unwrap();
    harness
}

fn background_only() -> Settings {
    Settings { background_only: true, ..Settings::default() }
}

#[test]
fn a_posted_click_that_selects_is_the_only_one() {
    let harness =
        harness(Settings::default(), |fake| fake.replace("\"Inbox\"", "\"Inbox\" selected"));
    let reply = harness.click("'Inbox'");
    assert!(reply.starts_with("verified: ") && reply.contains("posted a click"), "{reply}");
    assert!(!reply.contains("keys"), "{reply}");
    harness.sent(&[]);
}

#[test]
fn the_pointer_follows_a_posted_click_that_did_nothing() {
    let harness = harness(Settings::default(), |fake| fake.replace("Idle", "A minute has passed"));
    let reply = harness.click("'Inbox'");
    assert!(reply.starts_with("verified: ") && reply.contains("used the pointer"), "{reply}");
    assert!(!reply.contains("posted"), "{reply}");
    harness.sent(&[REAL_CLICK_ON_INBOX]);
}

#[test]
fn nothing_follows_a_posted_click_that_did_something_else() {
    let harness =
        harness(Settings::default(), |fake| fake.replace("\"Sent\"", "\"Sent\" selected"));
    let reply = harness.set("'Inbox'", "selected");
    assert!(reply.starts_with("error mismatch: "), "{reply}");
    harness.sent(&[]);
    assert!(harness.set("'Inbox'", "selected").starts_with("verified: "));
    harness.sent(&[REAL_CLICK_ON_INBOX]);
}

#[test]
fn a_button_gets_a_posted_click_only_if_the_pointer_is_ruled_out() {
    let usual = harness(Settings::default(), |_| panic!("a click was posted"));
    usual.click("'Send'");
    usual.sent(&["Left click x1 at 1050,1060"]);

    let heeding = harness(background_only(), |fake| fake.replace("Idle", "Sending"));
    assert!(heeding.click("'Send'").starts_with("changed: "));
    let ignoring = harness(background_only(), |_| {});
    let reply = ignoring.click("'Send'");
    assert!(reply.starts_with("unchanged: ") && reply.contains("posted a click"), "{reply}");
    [heeding, ignoring].iter().for_each(|harness| harness.sent(&[]));
}

#[test]
fn a_posted_click_waits_for_confirmation_and_is_not_sent_in_a_dry_run() {
    let asking = harness(background_only(), |_| panic!("a click was posted"));
    let reply = text(asking.unconfirmed().click(&at("'Delete'"), None, &asking.options));
    assert!(reply.starts_with("error confirmation_required: "), "{reply}");
    let dry =
        harness(Settings { dry_run: true, ..background_only() }, |_| panic!("a click was posted"));
    assert!(dry.click("'Send'").starts_with("dry"));
}
