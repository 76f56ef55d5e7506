//! `dump`.

use a11y_core::backend::{Dump, DumpText, DumpedApp, FetchOptions, NativeWindow, TextFilter};
use a11y_core::{Code, Element, Error, Result, Role, States};

use crate::command::read::DumpCommand;
use crate::query::retry::Search;
use crate::report::dump::DumpReport;
use crate::report::label::AppLabel;
use crate::runtime::files::PendingFile;
use crate::snapshot::model::{Node, Snapshot};
use crate::snapshot::reader::Reader;
use crate::snapshot::survey::DesktopState;
use crate::timing::DUMP_TIMEOUT;

pub(crate) fn save_dump(reader: &Reader, command: &DumpCommand) -> Result<DumpReport> {
    let file = PendingFile::create(&reader.call, &command.output)?;
    let reader =
        &reader.allowing(reader.call.time(DUMP_TIMEOUT).max(reader.call.target_timeout()))?;
    let call = &reader.call;
    // A raw tree includes what is hidden, so a browser's other tabs must be allowed too.
    let search = Search { hidden: true, ..Search::new(&command.window, call.target_timeout()) };
    let (snapshot, ()) = search.run(reader, |_| Ok(()))?;
    let (windows, omitted): (Vec<_>, Vec<_>) = snapshot
        .scope_roots()
        .map(Node::window)
        .partition(|window| !window.is_denied() && !window.is_unresponsive());
    let roots: Vec<_> =
        windows.iter().filter(|window| window.has_tree()).map(|window| &window.element).collect();
    let app = snapshot.app();
    if roots.is_empty() {
        let message = format!("{} has no accessibility tree to save", AppLabel::of(app));
        return Err(Error::new(Code::Unsupported, message)
            .with_hint("report what `a11y doctor` and `a11y apps` print"));
    }
    let filter = text_filter(reader, &snapshot, command.text)?;
    let natives = windows.iter().filter_map(|window| window.native.clone());
    let dump = Dump {
        a11y_dump: Dump::FORMAT,
        a11y_version: env!("CARGO_PKG_VERSION").to_owned(),
        system: os_info::get().to_string(),
        app: DumpedApp { name: app.name.clone(), pid: app.pid, toolkit: app.toolkit.clone() },
        text: command.text,
        windows: natives
            .map(|native| NativeWindow { title: filter.apply(&native.title), ..native })
            .collect(),
        tree: call.accessibility().dump(&roots, &filter, &call.deadline)?,
    };
    let bytes = serde_json::to_vec(&dump)
        .map_err(|error| Error::new(Code::Internal, format!("cannot encode the dump: {error}")))?;
    if bytes.len() > Dump::MAX_BYTES {
        let message = format!("the dump would be over {} MiB", Dump::MAX_BYTES >> 20);
        return Err(Error::new(Code::Unsupported, message).with_hint("open a smaller document"));
    }
    Ok(DumpReport {
        path: file.write(&bytes)?,
        bytes: bytes.len(),
        app: AppLabel::of(app),
        windows: windows.len(),
        omitted_windows: omitted.len(),
        text: command.text,
    })
}

fn text_filter(reader: &Reader, snapshot: &Snapshot, text: DumpText) -> Result<TextFilter> {
    let (mask, mut withheld) = (reader.cache.secrets.mask(), revealed_passwords(reader, snapshot)?);
    // An app may repeat a window's title elsewhere, as Java does in its own name.
    let desktop = DesktopState::read(reader)?;
    let denied = desktop.natives_of(snapshot.app()).filter(|native| desktop.is_denied(native));
    withheld.extend(denied.map(|native| native.title.clone()));
    Ok(TextFilter::new(text, move |text| {
        let found = withheld.iter().flat_map(|part| text.match_indices(part));
        found.map(|(at, part)| at..at + part.len()).chain(mask.ranges(text)).collect()
    }))
}

/// The texts of the password fields that a Show button has turned into ordinary fields, which a back
/// end does not know from any other. They are known by their labels, or from earlier snapshots.
fn revealed_passwords(reader: &Reader, snapshot: &Snapshot) -> Result<Vec<String>> {
    let (accessibility, deadline) = (reader.call.accessibility(), &reader.call.deadline);
    let is_labelled_secret = |node: &Node| {
        node.role == Role::Textbox
            && !node.is(States::MULTILINE)
            && a11y_policy::names_secret(&node.name)
    };
    let fields =
        snapshot.scope_nodes().filter(|node| node.is(States::PASSWORD) || is_labelled_secret(node));
    let fields: Vec<_> = fields.map(Node::element).collect();
    let options = FetchOptions { hidden: true, ..FetchOptions::default() };
    let mut texts = Vec::new();
    for field in accessibility.fetch(&fields, &options, deadline)? {
        if !field.element.is(States::PASSWORD) {
            let range = 0..Element::MAX_VALUE_CHARS;
            texts.push(accessibility.text(&field.element, range, deadline)?.text);
        }
    }
    Ok(texts)
}
