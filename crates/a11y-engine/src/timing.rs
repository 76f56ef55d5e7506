//! Every duration in the engine.
//!
//! A [`Scaled`] duration is time that an app gets to react, and grows with the `time_scale` setting.
//! A plain [`Duration`] is a polling interval, a limit, or a toolkit's own timer, and never changes.

use std::time::Duration;

use a11y_policy::TimeScale;

#[derive(Clone, Copy)]
pub(crate) struct Scaled(Duration);

pub(crate) trait Timing: Copy {
    fn at(self, scale: TimeScale) -> Duration;
}

impl Timing for Scaled {
    fn at(self, scale: TimeScale) -> Duration {
        scale.apply(self.0)
    }
}

impl Timing for Duration {
    fn at(self, _: TimeScale) -> Duration {
        self
    }
}

const fn scaled_ms(millis: u64) -> Scaled {
    Scaled(ms(millis))
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

// Calls

/// The default wait for a target to be there and usable.
pub(crate) const TARGET_TIMEOUT: Scaled = scaled_ms(2000);
/// The default for `wait`, `expect` and searches through long content.
pub(crate) const WAIT_TIMEOUT: Scaled = scaled_ms(10_000);
/// How long a dump may take on top of an ordinary read. It asks for far more than `tree` does.
pub(crate) const DUMP_TIMEOUT: Scaled = scaled_ms(60_000);
/// The longest timeout that a caller may give.
pub const MAX_WAIT: Duration = ms(600_000);
/// The default wait for a program's assertion to hold.
pub(crate) const EXPECT_TIMEOUT: Scaled = scaled_ms(5000);
/// What a call may take on top of its waiting.
pub(crate) const WORK_ALLOWANCE: Scaled = scaled_ms(20_000);
/// What a cancelled call gets to put things back.
pub(crate) const CLEANUP_ALLOWANCE: Scaled = scaled_ms(3000);
/// How often an action under way checks for `a11y stop`.
pub(crate) const STOP_POLL: Duration = ms(30);
/// The interval for conditions that no event announces.
pub(crate) const POLL: Duration = ms(20);
/// The interval for conditions that each key or paste waits on.
pub(crate) const FAST_POLL: Duration = ms(2);
/// The period that the `rate` setting counts actions in.
pub(crate) const RATE_PERIOD: Duration = ms(1000);
/// More than all waiting calls together could owe the rate limit, so the clock must have been set back.
pub(crate) const MAX_RATE_DEBT: Duration = ms(120_000);

// Reading

/// The gap that ends a burst of events.
pub(crate) const EVENT_GAP: Duration = ms(3);
/// The longest that a burst of events may put off a read.
pub(crate) const MAX_EVENT_BURST: Duration = ms(60);
/// Retries back off from the first interval to the second.
pub(crate) const FIRST_RETRY: Duration = ms(25);
pub(crate) const SLOWEST_RETRY: Duration = ms(250);
/// How long a stale ref is retried, in case the app is rebuilding its element.
pub(crate) const REBUILD_TIMEOUT: Scaled = scaled_ms(200);
/// How long an app gets, once, to build a tree that it makes only when asked.
pub(crate) const LAZY_TREE_TIMEOUT: Scaled = scaled_ms(2000);
pub(crate) const LAZY_TREE_POLL: Duration = ms(50);
/// How long a window must stay the same to be idle.
pub(crate) const IDLE_TIME: Scaled = scaled_ms(500);
/// An app reports a cell's new text before it draws it, so a picture counts only after this long.
pub(crate) const CELL_DRAW_TIME: Duration = ms(200);
/// The interval between the two pictures that must both show a redrawn cell.
pub(crate) const CELL_RECHECK_INTERVAL: Scaled = scaled_ms(120);

// Settling

/// How long an app gets to show an effect. With the last read, that is about half a second.
pub(crate) const EFFECT_TIMEOUT: Scaled = scaled_ms(470);
/// A very large window gets this long for each element instead, up to [`BUSY_TIMEOUT`]. Chromium has
/// taken 3 s to report one click on a page of 50,000.
pub(crate) const EFFECT_TIME_PER_ELEMENT: Scaled = Scaled(Duration::from_micros(100));
/// How long an app that has stopped answering gets to finish what the action began.
pub(crate) const BUSY_TIMEOUT: Scaled = scaled_ms(5000);
/// Some toolkits show a button pressed for 100 to 250 ms before they act. An earlier read would only
/// be in the way when the event comes.
pub(crate) const FIRST_EFFECT_POLL: Duration = ms(150);
/// Two frames, in which a toolkit lays out what it has just added.
pub(crate) const LAYOUT_TIME: Scaled = scaled_ms(35);
/// How long a process that the action has started gets to show its window.
pub(crate) const HELPER_START_TIMEOUT: Scaled = scaled_ms(4000);
/// Just over the second that most clocks and counters tick by.
pub(crate) const TICK_PERIOD: Duration = ms(1100);
/// How long after an action an app may still be updating the parts that it updates late.
pub(crate) const LATE_UPDATE_TIME: Duration = ms(1500);
/// How long an app gets to repaint a canvas after input.
pub(crate) const REPAINT_TIMEOUT: Scaled = scaled_ms(150);
pub(crate) const REPAINT_POLL: Duration = ms(15);

// Input

/// How long a toolkit gets to react to one step of an action, such as taking the focus.
pub(crate) const STEP_TIMEOUT: Scaled = scaled_ms(1500);
/// How long an app gets to report where a key has taken the focus.
pub(crate) const FOCUS_EVENT_TIMEOUT: Scaled = scaled_ms(120);
/// How long a field gets to show that it has taken a key.
pub(crate) const KEY_ECHO_TIMEOUT: Scaled = scaled_ms(300);
/// Far more than one key, or one cell, takes in a slow app. An action scales the sum of these.
pub(crate) const TIME_PER_KEY: Duration = ms(20);
pub(crate) const TIME_PER_CELL: Duration = ms(600);
/// How long an app gets to fetch the clipboard after the paste shortcut.
pub(crate) const PASTE_TIMEOUT: Scaled = scaled_ms(3000);
/// The same, after its question about the paste has been answered.
pub(crate) const LATE_PASTE_TIMEOUT: Scaled = scaled_ms(500);
/// The longest double-click interval that toolkits allow by default.
pub(crate) const DOUBLE_CLICK_TIME: Duration = ms(500);
/// Input within this time after ours is still ours, as events arrive late and clocks are coarse.
pub(crate) const OWN_INPUT_SLACK: Duration = ms(40);
pub(crate) const USER_IDLE_POLL: Duration = ms(25);
/// Browsers report a page's changes in batches, up to this late.
pub(crate) const PAGE_LAG: Scaled = scaled_ms(250);
/// How long a new item may take to reach its sorted place. Dolphin sorts after 100 ms, and its items
/// then slide for 200 ms.
pub(crate) const SORT_TIME: Scaled = scaled_ms(500);

// Lists that move by themselves

/// A list that has moved twice in this time is taken to keep moving.
pub(crate) const LIST_MEMORY: Duration = ms(30_000);
/// The longest wait for a list's next move.
pub(crate) const MAX_LIST_INTERVAL: Duration = ms(4000);
pub(crate) const LIST_POLL: Duration = ms(10);
/// The error in timing a list's moves.
pub(crate) const LIST_TIMING_MARGIN: Duration = ms(40);
/// How long after an action a move can still come before it, or be reported late: in a page, after a
/// native action (buttons are shown pressed before they act), and after a real click.
pub(crate) const PAGE_CLICK_LAG: Scaled = scaled_ms(200);
pub(crate) const NATIVE_ACTION_LAG: Scaled = scaled_ms(260);
pub(crate) const POINTER_LAG: Scaled = scaled_ms(20);

// Scrolling, menus, dialogs and windows

pub(crate) const SCROLL_START_TIMEOUT: Scaled = scaled_ms(500);
pub(crate) const SCROLL_END_TIMEOUT: Scaled = scaled_ms(4000);
/// The interval between two reads or pictures that must agree, as scrolling is often animated.
pub(crate) const STILL_INTERVAL: Scaled = scaled_ms(40);
/// A browser takes a press this soon after its menu has closed for the one that closed it.
pub(crate) const MENU_COOLDOWN: Scaled = scaled_ms(120);
/// How long a browser gets to show a list or a menu that is due. It loads the code for its first one late.
pub(crate) const PAGE_POPUP_TIMEOUT: Scaled = scaled_ms(5000);
/// How long a page may take to fade a pop-up out. Component libraries take 150 to 400 ms.
pub(crate) const FADE_TIME: Scaled = scaled_ms(450);
/// How long a menu entry gets to show its new check mark.
pub(crate) const MENU_TOGGLE_TIMEOUT: Scaled = scaled_ms(400);
/// How long a file dialog gets to close. After a folder it usually stays open, and gets less.
pub(crate) const DIALOG_CLOSE_TIMEOUT: Scaled = scaled_ms(5000);
pub(crate) const FOLDER_CLOSE_TIMEOUT: Scaled = scaled_ms(1000);
/// How long a file dialog gets to enable its button once it has a name.
pub(crate) const DIALOG_ENABLE_TIMEOUT: Scaled = scaled_ms(800);
/// How long a proposed window size must stand. Sway holds the next one back for up to 200 ms, and
/// drops it if the app answers the first meanwhile.
pub(crate) const RESIZE_STABLE_TIME: Scaled = scaled_ms(250);
/// A window that has not moved for several frames is taken to have ended its animation.
pub(crate) const ANIMATION_STILL_TIME: Scaled = scaled_ms(100);
/// `select_text` may have to scroll through a long document three times.
pub(crate) const SELECT_TEXT_ALLOWANCE: Duration = ms(60_000);
pub const DEFAULT_DRAG_TIME: Duration = ms(300);

// Starting and ending apps

pub(crate) const OPEN_TIMEOUT: Scaled = scaled_ms(30_000);
pub(crate) const OPEN_POLL: Duration = ms(10);
/// The interval between two reads of a new window that cannot be read yet.
pub(crate) const UNREADABLE_POLL: Duration = ms(40);
/// How often an app's processes are checked for being busy.
pub(crate) const ACTIVITY_POLL: Duration = ms(4);
/// After its launcher has ended, how long a running app gets to show something new.
pub(crate) const HANDOVER_TIMEOUT: Scaled = scaled_ms(3000);
/// How long a new window gets to have a tree at all, and to load its document.
pub(crate) const TREE_TIMEOUT: Scaled = scaled_ms(3000);
pub(crate) const LOAD_TIMEOUT: Scaled = scaled_ms(10_000);
/// The interval between two reads of a new window that must agree. It is shorter if the app has
/// started quickly and is idle, but never shorter than the second of these, which is two frames.
pub(crate) const LOAD_INTERVAL: Scaled = scaled_ms(250);
pub(crate) const MIN_LOAD_INTERVAL: Scaled = scaled_ms(35);
/// How long a process gets to end once its windows have gone.
pub(crate) const EXIT_TIMEOUT: Scaled = scaled_ms(1500);
/// How long a launch gets to learn how its app has ended. A wrapper script may run on for longer.
pub(crate) const EXIT_STATUS_TIMEOUT: Scaled = scaled_ms(500);
/// How often an app that was asked to quit is read for a question, and how long that must stay.
pub(crate) const QUESTION_INTERVAL: Scaled = scaled_ms(150);

// Pictures and events

/// How long a screenshot's pixels can be pointed at.
pub(crate) const FRAME_LIFETIME: Duration = ms(30_000);
/// How long a window gets to finish drawing before its picture is taken.
pub(crate) const DRAW_TIMEOUT: Scaled = scaled_ms(300);
/// What OCR may take on top of a call's usual work, for a large display full of text.
pub(crate) const OCR_ALLOWANCE: Scaled = scaled_ms(40_000);
/// A forgotten video must not fill the disk.
pub(crate) const MAX_VIDEO_LENGTH: Duration = ms(3_600_000);
pub(crate) const VIDEO_FRAME_TIMEOUT: Duration = ms(5000);
/// A video that is this much shorter than the time that it covers has lost frames.
pub(crate) const VIDEO_LENGTH_TOLERANCE: Duration = ms(1000);
/// How long a subscription lasts without a poll.
pub(crate) const SUBSCRIPTION_LIFETIME: Duration = ms(300_000);
/// How often a subscription reads its app when the system sends no event.
pub(crate) const SUBSCRIPTION_POLL: Duration = ms(400);

// Recording a person

/// How often the app is read without an event: soon after an input, and later.
pub(crate) const ACTIVE_READ_INTERVAL: Duration = ms(100);
pub(crate) const IDLE_READ_INTERVAL: Duration = ms(500);
/// How long an app gets to take in a key or a click before a read counts as showing its result.
pub(crate) const REACTION_TIME: Scaled = scaled_ms(120);
/// How long a view may glide on after the wheel has stopped.
pub(crate) const GLIDE_TIME: Scaled = scaled_ms(300);
/// A second click within this time makes a double click in every toolkit.
pub(crate) const MULTI_CLICK_TIME: Duration = ms(400);
