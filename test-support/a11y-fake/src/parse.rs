//! Parses outline text into elements. In addition to what `tree` prints, a line can have these
//! words:
//!
//! | word | meaning |
//! |---|---|
//! | `id=x` | its id, and its handle. Without one, the handle is derived from the role and name |
//! | `by=x` | labelled by the element with that id |
//! | `tip=x` | its description |
//! | `on=x,y` | where a window is on the screen |
//! | `inert` | it has no action of its own |
//! | `opens` | it opens a menu |
//! | `web` | it is part of a web page |
//! | `terminal` | it is a terminal |
//! | `filedialog` | it is an Open or Save dialog |
//! | `probed` | it tells its value only to a probe |
//! | `late` | the app updates it on a timer |
//! | `inline` | a run of text |
//! | `lazy` | a table of which only the first two rows, and those asked for, are read |
//! | `unbuilt`, `notree`, `outofview` | why its contents were not read |

use std::collections::HashMap;

use a11y_core::backend::App;
use a11y_core::{
    AppId, Branch, Element, Handle, Point, Rect, Role, Size, States, Traits, Unread, parse_integers,
};

pub(crate) struct Window {
    pub(crate) app: App,
    pub(crate) root: Branch,
}

struct Parser {
    app: App,
    window: String,
    seen: HashMap<String, usize>,
}

pub(crate) fn windows(outline: &str) -> Vec<Window> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines = outline.lines().filter(|line| !line.trim().is_empty());
    let mut lines = lines.map(|line| (indent(line), line.trim())).peekable();
    let app = App {
        id: AppId(1),
        name: "app".into(),
        aliases: Vec::new(),
        pid: 1,
        toolkit: "fake".into(),
        shell: None,
    };
    let mut parser = Parser { app, window: String::new(), seen: HashMap::new() };
    let mut windows = Vec::new();
    while let Some(first) = lines.next() {
        for word in first.1.split(' ') {
            match word.split_once('=') {
                Some(("app", name)) => parser.app.name = name.into(),
                Some(("pid", pid)) => parser.app.pid = pid.parse().unwrap(),
                _ => {}
            }
        }
        parser.app.id = AppId(parser.app.pid.into());
        parser.window.clear();
        let mut root = parser.branch(first, &mut lines, None);
        root.element.bounds.get_or_insert(Rect::new(0, 0, 800, 600));
        windows.push(Window { app: parser.app.clone(), root });
    }
    windows
}

/// Consumes a JSON string from the start of `text`.
fn string(text: &mut &str) -> Option<String> {
    let mut values =
        serde_json::Deserializer::from_str(text.starts_with('"').then_some(*text)?).into_iter();
    let value = values.next()?.unwrap();
    *text = text[values.byte_offset()..].trim_start();
    Some(value)
}

impl Parser {
    fn branch<'a>(
        &mut self,
        (depth, line): (usize, &str),
        lines: &mut std::iter::Peekable<impl Iterator<Item = (usize, &'a str)>>,
        sibling_index: Option<usize>,
    ) -> Branch {
        let mut branch = match line.strip_prefix('|') {
            Some(cells) => self.row(cells, sibling_index == Some(0)),
            None => self.element(line).into(),
        };
        while let Some(next) = lines.next_if(|next| next.0 > depth) {
            let child = self.branch(next, lines, Some(branch.children.len()));
            branch.children.push(child);
        }
        if let Some(size) = &mut branch.element.size {
            size.rows = branch.children.len() - 1;
            size.columns = branch.children[0].children.len();
            (0..)
                .zip(&mut branch.children[1..])
                .for_each(|(at, row)| row.element.position = Some(at));
        }
        branch
    }

    /// The first row of a table is its header.
    fn row(&mut self, text: &str, is_header: bool) -> Branch {
        let (cells, words) = text.rsplit_once('|').unwrap();
        let element = self.element(&format!("row{words}"));
        let role = if is_header { Role::ColumnHeader } else { Role::Cell };
        let cell = |(column, text): (usize, &str)| {
            let key = format!("{}/{column}", element.handle.key).into();
            let mut cell = Branch::from(Element::new(Handle { app: self.app.id, key }, role, ""));
            match text.contains('"') {
                true => cell.children.push(self.element(text.trim()).into()),
                false => cell.element.name = text.trim().into(),
            }
            cell.element.states = element.states & States::OFFSCREEN;
            cell
        };
        Branch { children: cells.split('|').enumerate().map(cell).collect(), element }
    }

    fn handle(&self, key: &str) -> Handle {
        Handle { app: self.app.id, key: key.into() }
    }

    fn element(&mut self, line: &str) -> Element {
        let (role, mut rest) = line.split_once(' ').unwrap_or((line, ""));
        let role = Role::parse(role).unwrap_or_else(|| panic!("no role in `{line}`"));
        let name = string(&mut rest).unwrap_or_default();
        let key = format!("{}/{}/{role}/{name}", self.app.pid, self.window);
        let nth = self.seen.entry(key.clone()).and_modify(|nth| *nth += 1).or_default();
        let key = format!("{key}/{nth}");
        let mut element = Element::new(self.handle(&key), role, name);
        rest = rest.trim_start_matches("= ");
        element.value = string(&mut rest).or((role == Role::Textbox).then(String::new));
        element.traits = Traits::ACTIONS;
        if role == Role::Textbox {
            element.traits |= Traits::TEXT | Traits::SET_TEXT;
            element.states |= States::EDITABLE;
        } else if matches!(role, Role::Slider | Role::Spinbutton) {
            element.traits |= Traits::NUMBER;
            element.number = element.value.as_ref().and_then(|value| value.parse().ok());
        } else if matches!(role, Role::Option | Role::Row | Role::Tab) {
            element.states |= States::SELECTABLE;
        }
        rest.split_whitespace().for_each(|word| self.apply(word, &mut element));
        if self.window.is_empty() {
            self.window = element.handle.key.to_string();
        }
        element
    }

    fn apply(&self, word: &str, element: &mut Element) {
        match word.split_once('=').unwrap_or((word, "")) {
            ("app" | "pid", _) => {}
            ("id", id) => (element.handle, element.id) = (self.handle(id), id.into()),
            ("by", id) => element.labelled_by = Some(self.handle(id)),
            ("tip", tip) => element.description = tip.into(),
            ("at", at) => element.bounds = Some(at.parse().unwrap()),
            ("on", at) => element.origin = parse_integers(at).map(|n| Point::new(n[0], n[1])),
            ("inert", _) => element.traits -= Traits::ACTIONS | Traits::SET_TEXT,
            ("opens", _) => element.traits |= Traits::OPENS_MENU,
            ("terminal", _) => element.traits |= Traits::TERMINAL,
            ("web", _) => element.traits |= Traits::WEB,
            ("filedialog", _) => element.traits |= Traits::FILE_DIALOG,
            ("probed", _) => element.traits |= Traits::UNREAD_VALUE,
            ("late", _) => element.traits |= Traits::UPDATES_LATE,
            ("inline", _) => element.traits |= Traits::INLINE,
            ("lazy", _) => element.size = Some(Size { rows: 0, columns: 0 }),
            ("unbuilt", _) => element.unread = Some(Unread::NotBuilt),
            ("outofview", _) => element.unread = Some(Unread::OutOfView),
            ("notree", _) => element.unread = Some(Unread::NoTree),
            _ if word.starts_with('[') => {}
            _ => {
                element.states |=
                    States::parse_word(word).unwrap_or_else(|| panic!("no state `{word}`")).1
            }
        }
    }
}
