//! Locators: finding, reading and operating elements.

use std::fmt::Display;
use std::time::Duration;

use a11y_engine::{
    ActionCommand, ActionKind, ActionOptions, Command, ContentCommand, Destination,
    ElementsCommand, Excerpt, Exported, FindCommand, NamedAction, OutputFile, Pixel, ReadCommand,
    Scroll, TargetSpec, TextSource, TreeCommand, WaitCommand, WholeText, parse_menu_path,
};

use crate::address::Address;
use crate::camera::Subject;
use crate::client::{Client, path_to_string};
use crate::options::ExportOptions;
use crate::{
    Button, Camera, Click, Code, Direction, Drag, ElementNode, ElementTree, Error, EventKind,
    Events, Listing, Matches, Outcome, Reading, Result, Role, SnapshotOptions, Span, State, Table,
    TreeOptions, Typing, Until, Waited, quote,
};

/// Half of the refs that can be in use at once.
const MAX_PINNED: usize = 10_000;

/// A way to find an element, which is looked up afresh on each use. An action needs exactly one
/// match, and waits for it to be there and usable.
///
/// ```no_run
/// use a11y_desktop::Role;
///
/// let rows = a11y_desktop::Desktop::new().window("invoices").locator("table").locator("row");
/// for overdue in rows.has_text("overdue").all()? {
///     println!("{}", overdue.by_role(Role::Button, "Remind").click()?);
/// }
/// # Ok::<(), a11y_desktop::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Locator {
    pub(crate) client: Client,
    pub(crate) address: Address,
    expect: Option<String>,
    live: bool,
    quiet: bool,
}

/// Narrowing. Each of these gives another locator with the same options, and reads nothing.
impl Locator {
    pub(crate) fn whole_window(client: Client, window: String) -> Self {
        Self {
            client,
            address: Address::of_window(window),
            expect: None,
            live: false,
            quiet: false,
        }
    }

    pub(crate) fn at(&self, address: Address) -> Self {
        Self { address, ..self.clone() }
    }

    /// The matches of `selector` inside its matches.
    #[must_use]
    pub fn locator(&self, selector: impl Into<String>) -> Self {
        self.at(self.address.inside(selector.into()))
    }

    /// The elements inside its matches that have this role and this name, whatever characters are in it.
    #[must_use]
    pub fn by_role(&self, role: Role, name: &str) -> Self {
        self.locator(format!("{role} {}", quote(name)))
    }

    /// Its matches that have a match for the selector of `inner` inside them.
    #[must_use]
    pub fn has(&self, inner: &Self) -> Self {
        self.at(self.address.filtered_by(&inner.address, |inner| format!(":has({inner})")))
    }

    /// Its matches that have no match for the selector of `inner` inside them.
    #[must_use]
    pub fn has_not(&self, inner: &Self) -> Self {
        self.at(self.address.filtered_by(&inner.address, |inner| format!(":not(:has({inner}))")))
    }

    /// Its matches that show `text`, themselves or in something inside them. Letter case does not count.
    #[must_use]
    pub fn has_text(&self, text: &str) -> Self {
        self.filter(&format!(":has-text({})", quote(text)))
    }

    /// Its matches that do not show `text`.
    #[must_use]
    pub fn has_not_text(&self, text: &str) -> Self {
        self.filter(&format!(":not(:has-text({}))", quote(text)))
    }

    /// Its matches that have a state.
    #[must_use]
    pub fn with_state(&self, state: State) -> Self {
        self.filter(&format!("[{state}]"))
    }

    /// Its matches that pass a selector's filters, such as `[value*="draft"]` or `:right-of("Total")`.
    #[must_use]
    pub fn filter(&self, filters: &str) -> Self {
        self.at(self.address.filtered(filters.trim()))
    }

    /// One of its matches, counted from 0. Its use fails if unread rows of a large table could change which that is.
    #[must_use]
    pub fn nth(&self, index: usize) -> Self {
        self.filter(&format!(":index({index})"))
    }

    /// Its first match.
    #[must_use]
    pub fn first(&self) -> Self {
        self.nth(0)
    }

    /// Its last match.
    #[must_use]
    pub fn last(&self) -> Self {
        self.filter(":index(-1)")
    }
}

/// Options. Each gives a changed copy.
impl Locator {
    /// For a point, or text from OCR, in something animated: its pixels need not be as they were.
    #[must_use]
    pub fn live(self) -> Self {
        Self { live: true, ..self }
    }

    /// Makes its actions [confirmed](crate::Code::ConfirmationRequired).
    #[must_use]
    pub fn confirm(self) -> Self {
        Self { client: Client { is_confirmed: true, ..self.client }, ..self }
    }

    /// Makes its actions give the verdict alone, without what changed.
    #[must_use]
    pub fn quiet(self) -> Self {
        Self { quiet: true, ..self }
    }

    /// Makes its actions add a [picture](Outcome::screenshot).
    #[must_use]
    pub fn with_screenshot(self) -> Self {
        Self { client: Client { adds_screenshot: true, ..self.client }, ..self }
    }

    /// How long to wait: by default 2 seconds for a target, 5 for an [assertion](crate::expect()), and
    /// 10 for [`wait`](Self::wait) and [`expect`](Self::expect). It can be 10 minutes at most.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { client: Client { timeout: Some(timeout), ..self.client }, ..self }
    }

    /// Makes its actions wait for `selector` to match, and fail if it does not.
    #[must_use]
    pub fn expect(self, selector: impl Into<String>) -> Self {
        Self { expect: Some(selector.into()), ..self }
    }
}

/// Reading.
impl Locator {
    /// Every match that was read. None is no error.
    pub fn find(&self) -> Result<Matches> {
        self.find_with(FindCommand { limit: Some(usize::MAX), ..FindCommand::default() })
    }

    /// How many match now. It fails if there may be more in what was not read, as in a large table.
    pub fn count(&self) -> Result<usize> {
        Ok(self
            .find_with(FindCommand { limit: Some(0), exhaustive: true, ..FindCommand::default() })?
            .count)
    }

    /// A locator for each match, which stays with its element when others come or go. It fails as
    /// [`count`](Self::count) does.
    pub fn all(&self) -> Result<Vec<Self>> {
        let found = self.find_with(FindCommand {
            limit: Some(MAX_PINNED),
            exhaustive: true,
            ..FindCommand::default()
        })?;
        if found.count > MAX_PINNED {
            let message =
                format!("{} elements match, and at most {MAX_PINNED} can be listed", found.count);
            return Err(self.client.present(
                Error::invalid(message).with_hint("narrow the selector, or use snapshot"),
            ));
        }
        let references = found.matches.into_iter().filter_map(|element| element.reference);
        Ok(references.map(|reference| self.at(self.address.beside(reference))).collect())
    }

    /// The outline of the one match, within 20,000 bytes.
    pub fn tree(&self) -> Result<Listing> {
        self.tree_with(TreeOptions::default())
    }

    /// Like [`tree`](Self::tree), with options.
    pub fn tree_with(&self, options: TreeOptions) -> Result<Listing> {
        let TreeOptions { depth, budget, skeleton, hidden, bounds, changes, ocr } = options;
        let target = self.target()?;
        self.client.execute(Command::Tree(TreeCommand {
            target,
            depth,
            budget,
            skeleton,
            hidden,
            bounds,
            changes,
            ocr,
            timeout: None,
        }))
    }

    /// The one match and all that is in it, as a tree to walk.
    pub fn snapshot(&self) -> Result<ElementTree> {
        self.snapshot_with(SnapshotOptions::default())
    }

    /// Like [`snapshot`](Self::snapshot), with options.
    pub fn snapshot_with(
        &self,
        SnapshotOptions { hidden, bounds }: SnapshotOptions,
    ) -> Result<ElementTree> {
        self.client.execute(Command::Elements(ElementsCommand {
            target: self.target()?,
            hidden,
            bounds,
        }))
    }

    /// All that the one match shows: its value, its text, or the texts in it. It fails rather than give a part.
    pub fn text(&self) -> Result<String> {
        let incomplete = |seen: Vec<String>| {
            let error =
                Error::new(Code::Unsupported, "its text cannot be read whole").with_details(seen);
            self.client
                .present(error.with_hint("use read or read_range, which say what they leave out"))
        };
        let mut reading = self.read()?;
        if reading.text.is_some() && !reading.complete {
            let content = ContentCommand { target: self.target()?, ..ContentCommand::default() };
            return Ok(self.client.execute::<WholeText>(Command::Text(content))?.text);
        }
        if reading.element.is(State::Password) {
            return Err(incomplete(vec!["a password is never read".to_owned()]));
        }
        reading.omitted.extend(reading.element.missing.map(str::to_owned));
        if let Some(text) = reading.text {
            return if reading.omitted.is_empty() {
                Ok(text)
            } else {
                Err(incomplete(reading.omitted))
            };
        }
        let tree = self.snapshot()?;
        if !tree.complete || tree.walk().any(|node| node.length.is_some()) {
            return Err(incomplete(tree.walk().filter_map(|node| node.unread.clone()).collect()));
        }
        Ok(tree.roots.iter().map(ElementNode::text).collect())
    }

    /// What every cell of a table shows, however large it is. It fails rather than give a part.
    pub fn table(&self) -> Result<Table> {
        self.client.execute(Command::Table(self.target()?))
    }

    /// The [rows](Table::rows) of [`table`](Self::table).
    pub fn rows(&self) -> Result<Vec<Vec<String>>> {
        Ok(self.table()?.rows)
    }

    /// The pixels of the one match.
    pub fn camera(&self) -> Camera {
        Camera::new(self.client.clone(), Subject::Element(self.clone()))
    }

    /// The value, properties and actions of the one match.
    pub fn read(&self) -> Result<Reading> {
        self.read_with(ReadCommand::default())
    }

    /// Characters or rows as in `1:5000`, which counts from 1 and includes both ends, or cells as in `A1:D20`.
    pub fn read_range(&self, range: impl Into<Span>) -> Result<Reading> {
        self.read_with(ReadCommand {
            range: Some(range.into().to_string()),
            ..ReadCommand::default()
        })
    }

    /// Cells of a sheet, as in `A1:D20`, with their [formats](Reading::formats).
    pub fn read_formats(&self, range: impl Into<Span>) -> Result<Reading> {
        self.read_with(ReadCommand {
            range: Some(range.into().to_string()),
            format: true,
            ..ReadCommand::default()
        })
    }

    /// The [places](Reading::places) where `text` occurs in a text or a table of any size.
    pub fn search(&self, text: &str) -> Result<Reading> {
        self.read_with(ReadCommand { search: Some(text.to_owned()), ..ReadCommand::default() })
    }

    /// Like [`search`](Self::search), within a range.
    pub fn search_in(&self, text: &str, range: impl Into<Span>) -> Result<Reading> {
        let (search, range) = (Some(text.to_owned()), Some(range.into().to_string()));
        self.read_with(ReadCommand { search, range, ..ReadCommand::default() })
    }

    /// Saves all of a table in a `.csv` or `.tsv` file, or all of a text in any other. If a part cannot
    /// be read, it fails, and the file has the rest.
    pub fn export(
        &self,
        path: impl AsRef<std::path::Path>,
        options: ExportOptions,
    ) -> Result<Exported> {
        let range = options
            .range
            .map(|range| self.client.parse(&range.to_string(), str::parse))
            .transpose()?;
        let content = ContentCommand { target: self.target()?, range, timeout: None };
        let output = OutputFile { path: path_to_string(path)?, overwrite: options.overwrite };
        self.client.execute(Command::Export(content, output))
    }

    /// Waits for a condition.
    pub fn wait(&self, until: Until) -> Result<Waited> {
        self.wait_with(until, None)
    }

    /// Waits for a match to show `text`.
    pub fn wait_for_text(&self, text: &str) -> Result<Waited> {
        self.wait_with(Until::Present, Some(text.to_owned()))
    }

    /// Waits for a condition, and counts only the matches that show `text`.
    pub fn wait_with_text(&self, until: Until, text: &str) -> Result<Waited> {
        self.wait_with(until, Some(text.to_owned()))
    }
}

/// Acting.
impl Locator {
    /// Does the element's own action if it has one, and else clicks with the pointer.
    pub fn click(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Click(None))
    }

    /// Clicks twice with the pointer.
    pub fn double_click(&self) -> Result<Outcome> {
        self.click_with(Click { count: 2, ..Click::default() })
    }

    /// Clicks with the pointer's right button.
    pub fn right_click(&self) -> Result<Outcome> {
        self.click_with(Click { button: Button::Right, ..Click::default() })
    }

    /// Clicks with the pointer, with any button, count and keys.
    pub fn click_with(&self, click: Click) -> Result<Outcome> {
        self.act_at_point(ActionKind::Click(Some(click)))
    }

    /// Makes the control hold text, a number, `true` or `false`, or the option of that name, and
    /// reads it back.
    pub fn set(&self, value: impl Display) -> Result<Outcome> {
        self.act(ActionKind::Set { value: TextSource::Literal(value.to_string()), range: None })
    }

    /// Focuses the element and types at its caret, as real keys.
    pub fn type_text(&self, text: &str) -> Result<Outcome> {
        self.type_with(Typing::text(text))
    }

    /// Like [`Self::set`], with the value of a secret that the config file names.
    pub fn set_secret(&self, name: &str) -> Result<Outcome> {
        self.act(ActionKind::Set { value: TextSource::Secret(name.to_owned()), range: None })
    }

    /// Like [`Self::type_text`], with the value of a secret that the config file names.
    pub fn type_secret(&self, name: &str) -> Result<Outcome> {
        self.type_with(Typing::secret(name))
    }

    /// Like [`type_text`](Self::type_text), through the clipboard, which is then put back.
    pub fn paste(&self, text: &str) -> Result<Outcome> {
        self.type_with(Typing::text(text).pasted())
    }

    /// Like [`type_text`](Self::type_text), with every option.
    pub fn type_with(&self, Typing { text, method }: Typing) -> Result<Outcome> {
        self.act(ActionKind::Type { text, method })
    }

    /// Writes cells of a table from `range` on, and reads them back. `block` has tabs between cells, and
    /// a line for each row.
    pub fn set_cells(&self, range: impl Into<Span>, block: &str) -> Result<Outcome> {
        self.act(ActionKind::Set {
            value: TextSource::Literal(block.to_owned()),
            range: Some(self.span(range)?),
        })
    }

    /// Like [`set_cells`](Self::set_cells), with the values of each row. A value cannot hold a tab or a line break.
    pub fn set_rows(
        &self,
        range: impl Into<Span>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
    ) -> Result<Outcome> {
        let mut lines = Vec::new();
        for row in rows {
            let cells: Vec<_> = row.into_iter().map(|value| value.to_string()).collect();
            if cells.iter().any(|cell| cell.contains(['\t', '\n', '\r'])) {
                let message =
                    format!("a value in row {} holds a tab or a line break", lines.len() + 1);
                return Err(self.client.present(Error::invalid(message)));
            }
            lines.push(cells.join("\t") + "\n");
        }
        self.set_cells(range, &lines.concat())
    }

    /// Chooses from its context menu, as in `Share > Mail`. A path that ends on a menu lists it.
    pub fn menu(&self, path: &str) -> Result<Outcome> {
        self.act(ActionKind::Menu(self.client.parse(path, parse_menu_path)?))
    }

    /// Like [`menu`](Self::menu), with the name at each level, whatever characters are in it.
    pub fn menu_path(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Outcome> {
        self.act(ActionKind::Menu(names.into_iter().map(Into::into).collect()))
    }

    /// Does an [`Action`](crate::Action), or one of [its own](Reading::actions) by name.
    pub fn perform(&self, action: impl AsRef<str>) -> Result<Outcome> {
        self.act(ActionKind::Perform {
            action: NamedAction::parse(action.as_ref()),
            excerpt: Excerpt::default(),
        })
    }

    /// Selects the one place where `text` occurs in it.
    pub fn select_text(&self, text: &str) -> Result<Outcome> {
        self.select(NamedAction::SelectText, Some(text), None)
    }

    /// Selects the one place where `text` occurs in a range of its characters.
    pub fn select_text_in(&self, text: &str, range: impl Into<Span>) -> Result<Outcome> {
        self.select(NamedAction::SelectText, Some(text), Some(range.into()))
    }

    /// Selects a range of its characters.
    pub fn select_characters(&self, range: impl Into<Span>) -> Result<Outcome> {
        self.select(NamedAction::SelectText, None, Some(range.into()))
    }

    /// Selects cells of a sheet, as in `A1:D20`, `B:B` or `2:5`.
    pub fn select_range(&self, range: impl Into<Span>) -> Result<Outcome> {
        self.select(NamedAction::Select, None, Some(range.into()))
    }

    /// Scrolls it by so many pages.
    pub fn scroll(&self, direction: Direction, pages: usize) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::Pages(direction, pages)))
    }

    /// Scrolls it down until something in it matches `selector`.
    pub fn scroll_to(&self, selector: &str) -> Result<Outcome> {
        self.scroll_until(Direction::Down, selector)
    }

    /// Like [`scroll_to`](Self::scroll_to), in any direction.
    pub fn scroll_until(&self, direction: Direction, selector: &str) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::To(
            direction,
            self.client.parse(selector, str::parse)?,
        )))
    }

    /// Scrolls a table or a list to a row, counted from 1.
    pub fn scroll_to_row(&self, row: usize) -> Result<Outcome> {
        self.act_at_point(ActionKind::Scroll(Scroll::to_row(row)?))
    }

    /// Rests the pointer on it, and reports a tooltip.
    pub fn hover(&self) -> Result<Outcome> {
        self.act_at_point(ActionKind::Hover)
    }

    /// Drags it onto another element, which may be in another app.
    pub fn drag_to(&self, other: &Self) -> Result<Outcome> {
        self.drag_to_with(other, Drag::default())
    }

    /// Like [`drag_to`](Self::drag_to), with options.
    pub fn drag_to_with(&self, other: &Self, options: Drag) -> Result<Outcome> {
        if !self.client.shares_desktop_with(&other.client) {
            return Err(self
                .client
                .present(Error::invalid("the two ends of a drag are of different desktops")));
        }
        self.drag(Destination::Target(other.address.element_or_point(&self.client)?), options)
    }

    /// Drags it by so many pixels to the right, and down.
    pub fn drag_by(&self, x: i32, y: i32) -> Result<Outcome> {
        self.drag_by_with(x, y, Drag::default())
    }

    /// Like [`drag_by`](Self::drag_by), with options.
    pub fn drag_by_with(&self, x: i32, y: i32, options: Drag) -> Result<Outcome> {
        self.drag(Destination::Offset(Pixel { x, y, frame: None }), options)
    }

    /// Focuses the element and presses chords such as `Cmd+A Delete`.
    pub fn key(&self, keys: &str) -> Result<Outcome> {
        self.hold_key(keys, Duration::ZERO)
    }

    /// Like [`key`](Self::key), and holds each chord down this long.
    pub fn hold_key(&self, keys: &str, hold: Duration) -> Result<Outcome> {
        self.act(ActionKind::Key { keys: keys.to_owned(), hold })
    }
}

impl Locator {
    pub(crate) fn events(&self, kinds: &[EventKind]) -> Result<Events> {
        Events::start(&self.client, self.target()?, kinds)
    }

    fn drag(&self, to: Destination, Drag { button, duration }: Drag) -> Result<Outcome> {
        self.act_at_point(ActionKind::Drag { to, button, duration })
    }

    fn select(
        &self,
        action: NamedAction,
        text: Option<&str>,
        range: Option<Span>,
    ) -> Result<Outcome> {
        let range = range.map(|range| self.span(range)).transpose()?;
        self.act(ActionKind::Perform {
            action,
            excerpt: Excerpt { text: text.map(str::to_owned), range },
        })
    }

    fn span(&self, range: impl Into<Span>) -> Result<a11y_core::range::Span> {
        self.client.parse(&range.into().to_string(), str::parse)
    }

    fn find_with(&self, command: FindCommand) -> Result<Matches> {
        self.client.execute(Command::Find(FindCommand { target: self.target()?, ..command }))
    }

    fn read_with(&self, command: ReadCommand) -> Result<Reading> {
        self.client.execute(Command::Read(ReadCommand { target: self.target()?, ..command }))
    }

    fn wait_with(&self, until: Until, text: Option<String>) -> Result<Waited> {
        self.client.execute(Command::Wait(WaitCommand {
            target: self.target()?,
            until,
            text,
            timeout: self.client.timeout,
        }))
    }

    pub(crate) fn target(&self) -> Result<TargetSpec> {
        self.address.element(&self.client)
    }

    pub(crate) fn act(&self, kind: ActionKind) -> Result<Outcome> {
        self.act_on(self.target()?, kind)
    }

    /// Performs a pointer action, whose target may be a point.
    fn act_at_point(&self, kind: ActionKind) -> Result<Outcome> {
        self.act_on(self.address.element_or_point(&self.client)?, kind)
    }

    fn act_on(&self, target: TargetSpec, kind: ActionKind) -> Result<Outcome> {
        let expect =
            self.expect.as_deref().map(|text| self.client.parse(text, str::parse)).transpose()?;
        let options = ActionOptions {
            timeout: self.client.timeout,
            quiet: self.quiet,
            expect,
            live: self.live,
            ..ActionOptions::default()
        };
        self.client.act(Command::Action(ActionCommand { kind, target, options }))
    }
}

impl AsRef<Locator> for Locator {
    fn as_ref(&self) -> &Self {
        self
    }
}
