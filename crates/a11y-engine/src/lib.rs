//! The engine of a11y. [`Executor::execute`] takes a [`Command`] and returns a [`Report`].
//!
//! It knows no operating system and no toolkit. `docs/architecture.md` describes its layers.
//! Programs depend on `a11y-desktop`, not on this crate.

mod actions;
mod batch;
mod caller;
mod capture;
mod codegen;
mod command;
mod engine;
mod events;
mod executor;
mod input;
mod policy;
mod query;
mod reads;
mod record_person;
mod recording;
mod render;
mod report;
mod runtime;
mod screen;
mod secrets;
mod snapshot;
mod step_checks;
mod timing;
mod trace_facts;
mod verify;

pub use a11y_policy::Settings;
pub use a11y_vision::ImageFormat;
pub use policy::audit::{MAX_ROTATED_LOGS, rotated_log};

pub use crate::batch::aftermath::{DialogCheck, Ending};
pub use crate::batch::answer::AppAnswer;
pub use crate::batch::journal::{AsOf, Batch};
pub use crate::caller::Caller;
pub use crate::capture::trace::TraceSlot;
pub use crate::command::action::{
    ActionCommand, ActionKind, ActionOptions, Destination, Excerpt, NamedAction, OpenCommand,
    QuitMode, Requirement, Scroll, Side, WindowAction,
};
pub use crate::command::any::Command;
pub use crate::command::capture::{CaptureArea, OutputFile, ScreenshotCommand, VideoCommand};
pub use crate::command::events::{EventKind, EventsCommand};
pub use crate::command::expect::{Condition, ExpectCommand, LetterCase, Matching, TextTest};
pub use crate::command::ids::{FrameId, Ref, SubscriptionId};
pub use crate::command::menu_path::parse_menu_path;
pub use crate::command::read::{
    AssertCommand, ContentCommand, DumpCommand, ElementsCommand, FindCommand, ReadCommand,
    TreeCommand, Until, WaitCommand,
};
pub use crate::command::target::{Pixel, Target, TargetSpec};
pub use crate::command::text::{TextSource, Typing};
pub use crate::command::tool::ToolId;
pub use crate::command::window_spec::{Title, WindowDescription, WindowSpec};
pub use crate::engine::{Engine, EngineGroup};
pub use crate::executor::Executor;
pub use crate::policy::consent::Answer;
pub use crate::query::absence::LastSeen;
pub use crate::record_person::record_person;
pub use crate::render::app_output::AppOutput;
pub use crate::render::capture::{Recognition, Screenshot};
pub use crate::render::change::change_lines;
pub use crate::render::content::{Exported, WholeText};
pub use crate::render::csv::{CSV_DELIMITERS, csv_record, without_formula};
pub use crate::render::desktop::{AppInfo, Apps, ClipboardText, Diagnosis, Opened};
pub use crate::render::events::{Polled, Watching};
pub use crate::render::label::quote_path;
pub use crate::render::outcome::Outcome;
pub use crate::render::pick::Picked;
pub use crate::render::reading::{Occurrence, Reading};
pub use crate::render::redact::Redact;
pub use crate::render::reply::{FromOutput, Image, Reply};
pub use crate::render::tree::{Asserted, Listing, Matches, Waited};
pub use crate::report::action::{
    ActionReport, DialogResponse, DryRun, Finding, FirstStep, MenuEntry, MenuPath, Performed,
    SavedVideo, Summary, Verdict, Via, VideoEnd,
};
pub use crate::report::any::{Output, Report};
pub use crate::report::app_output::{AppEnd, AppOutputReport};
pub use crate::report::capture::{
    LegendEntry, NoBox, OcrReport, PictureCaveat, ScreenshotReport, TextLine,
};
pub use crate::report::change::{ChangeDetail, ElementChange};
pub use crate::report::desktop::{
    AppEntry, AppsReport, ClipboardReport, DoctorReport, Event, OpenNote, OpenReport, PollReport,
    WatchReport, WindowDetails, WindowEntry, WindowInfo,
};
pub use crate::report::dump::DumpReport;
pub use crate::report::element::{Bounds, ElementInfo};
pub use crate::report::elements::{Change, ElementNode, ElementTree, Table};
pub use crate::report::label::{AppLabel, Gap, Label, NearMiss, Unsearched, WindowState};
pub use crate::report::note::{KeyboardReason, Note, PointerReason, RealKeysReason, ValueDoubt};
pub use crate::report::read::{
    Content, ExportReport, ExportedUnit, FindReport, Match, OutlineLine, OutlineReport, PickReport,
    ProbeObstacle, Properties, ReadBody, ReadReport, SearchHit, SearchReport, TextExcerpt,
    TreeReport, Unprobed, WaitEnd, WaitReport,
};
pub use crate::report::recording::{
    CodegenEvent, Effect, RecordedElement, RecordedTarget, Recording, Secrecy, UnsavedReason,
};
pub use crate::report::trace::{Photo, TraceFacts, TracePicture};
pub use crate::runtime::files::{PendingFile, ReplaceableFile};
pub use crate::runtime::folders::Folders;
pub use crate::runtime::log::LogSink;
pub use crate::runtime::profile::CallerKind;
pub use crate::secrets::mask::Mask;
pub use crate::secrets::store::MIN_SECRET_CHARS;
pub use crate::step_checks::StepChecks;
pub use crate::timing::{DEFAULT_DRAG_TIME, MAX_WAIT};
pub use crate::trace_facts::take_trace_facts;
