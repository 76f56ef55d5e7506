//! A person at the desktop, who uses plain XTEST input while `a11y codegen` records.

use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT,
    KEY_RELEASE_EVENT, KeyButMask,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use crate::{Mcp, TestDesktop, eventually};

const HIGHLIGHT: [u8; 3] = [0xe8, 0x10, 0x6b];
const SHIFT: u32 = 0xffe1;
const CONTROL: u32 = 0xffe3;
const ALT: u32 = 0xffe9;

pub struct Person<'a> {
    desk: &'a TestDesktop,
    /// It stands for their eyes, and takes the pointer to what they look at.
    mcp: Mcp,
}

impl<'a> Person<'a> {
    pub const RECORDING_FRAME: [u8; 3] = [0xdd, 0x11, 0x11];

    pub fn new(desk: &'a TestDesktop, mut mcp: Mcp, window: &str) -> Self {
        // Some toolkits tell of a context menu only by an event.
        mcp.call("events", json!({"action": "start", "window": window}));
        Self { desk, mcp }
    }

    fn send(&self, events: impl IntoIterator<Item = (u8, u8)>) {
        let (x, root) = self.desk.0.connect().unwrap();
        for (kind, detail) in events {
            x.xtest_fake_input(kind, detail, 0, root, 0, 0, 0).unwrap().check().unwrap();
        }
        // The window manager holds a click back while it inspects it, and keys would overtake it.
        eventually("the click to be delivered", || {
            let held = x.query_pointer(root).unwrap().reply().unwrap().mask;
            (!held.intersects(KeyButMask::BUTTON1 | KeyButMask::BUTTON3)).then_some(())
        });
    }

    /// Moves the pointer to an element, and waits until the recorder frames it.
    pub fn point_at(&mut self, target: &str) {
        let hovered = self.mcp.call("hover", json!({"target": target, "timeout_ms": 20_000}));
        assert!(!hovered.text.starts_with("error"), "{}", hovered.text);
        let found = self.mcp.find(target).text;
        let bounds = found.rsplit_once(" at=").unwrap().1.split_whitespace().next().unwrap();
        let [width, height] =
            [2, 3].map(|at| bounds.split(',').nth(at).unwrap().parse::<usize>().unwrap());
        let (x, y) = self.desk.pointer();
        eventually(&format!("a frame around {target}"), || {
            let screen = self.desk.screen();
            let first = screen.pixels.iter().position(|pixel| *pixel == HIGHLIGHT)?;
            let (left, top) = (first % screen.size.0, first / screen.size.0);
            let last = screen.pixels.iter().rposition(|pixel| *pixel == HIGHLIGHT)?;
            let (right, bottom) = (last % screen.size.0, last / screen.size.0);
            let surrounds =
                (left..right).contains(&(x as usize)) && (top..bottom).contains(&(y as usize));
            (surrounds
                && (right - left).abs_diff(width) < 12
                && (bottom - top).abs_diff(height) < 12)
                .then_some(())
        });
    }

    pub fn click(&mut self, target: &str) {
        self.point_at(target);
        self.send([(BUTTON_PRESS_EVENT, 1), (BUTTON_RELEASE_EVENT, 1)]);
    }

    pub fn click_into(&mut self, field: &str) {
        self.click(field);
        self.wait_for(&format!("{field}[focused]"));
    }

    pub fn wait_for(&mut self, target: &str) {
        self.mcp.call("wait", json!({"target": target})).starts("present");
    }

    pub fn right_click(&mut self, target: &str) {
        self.point_at(target);
        self.send([(BUTTON_PRESS_EVENT, 3), (BUTTON_RELEASE_EVENT, 3)]);
    }

    pub fn wait_until_gone(&mut self, target: &str) {
        self.mcp.call("wait", json!({"target": target, "until": "gone"})).starts("gone");
    }

    /// Presses each key with the modifiers beside it, and with Shift if its keysym needs that.
    fn press<'k>(&self, keys: impl IntoIterator<Item = (&'k [u32], u32)>) {
        let (x, _) = self.desk.0.connect().unwrap();
        let (first, last) = (x.setup().min_keycode, x.setup().max_keycode);
        let map = x.get_keyboard_mapping(first, last - first + 1).unwrap().reply().unwrap();
        let rows: Vec<_> = map.keysyms.chunks(map.keysyms_per_keycode.into()).collect();
        let code =
            |sym, level: usize| Some(first + rows.iter().position(|row| row[level] == sym)? as u8);
        self.send(keys.into_iter().flat_map(|(modifiers, sym)| {
            let held = modifiers.iter().copied().chain(code(sym, 0).is_none().then_some(SHIFT));
            let key = code(sym, 0).or(code(sym, 1)).unwrap();
            let codes: Vec<_> = held.filter_map(|held| code(held, 0)).chain([key]).collect();
            let presses = codes.iter().map(|&code| (KEY_PRESS_EVENT, code));
            Vec::from_iter(presses.chain(codes.iter().rev().map(|&code| (KEY_RELEASE_EVENT, code))))
        }));
    }

    /// Presses one shortcut, such as `Ctrl+Alt+p` or `Down`.
    pub fn shortcut(&self, keys: &str) {
        let sym = |name: &str| match name {
            "Ctrl" => CONTROL,
            "Alt" => ALT,
            "Home" => 0xff50,
            "Left" => 0xff51,
            "Down" => 0xff54,
            "End" => 0xff57,
            letter => letter.parse::<char>().unwrap().into(),
        };
        let syms: Vec<_> = keys.split('+').map(sym).collect();
        let (key, modifiers) = syms.split_last().unwrap();
        self.press([(modifiers, *key)]);
    }

    /// Types ASCII with no pause between keys, as a barcode scanner does.
    pub fn type_text(&self, text: &str) {
        // The keysyms of Backspace, Tab and Return are at a fixed offset from their characters.
        let sym = |c: char| if c.is_control() { 0xff00 + u32::from(c) } else { c.into() };
        self.press(text.replace('\n', "\r").chars().map(|c| (&[][..], sym(c))));
    }

    pub fn select_all(&self) {
        self.shortcut("Ctrl+a");
    }
}
