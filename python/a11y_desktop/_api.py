"""Everything that the package exports."""

from ._actions import ActionOptions, Point
from ._binary import binary_path
from ._camera import Recording, Screen
from ._desktop import Desktop
from ._elements import Bounds, Element, Node
from ._error import Error
from ._events import Events
from ._expect import Assertions, LocatorAssertions, expect
from ._generated import errors as _errors
from ._generated.calls import Calls
from ._generated.enums import Code, EventKind, Role, State, Verdict, Via
from ._generated.errors import *  # noqa: F403
from ._generated.settings import Settings
from ._locator import Locator
from ._reply import Confirm, Reply
from ._results.actions import Change, ChangeKind, MenuEntry, Outcome, Run, SavedFlow
from ._results.desktop import AppInfo, AppOutput, Apps, Check, Diagnosis, Display, WindowInfo
from ._results.events import Event, Polled
from ._results.pixels import Recognition, Screenshot, TextLine
from ._results.reads import Listing, Matches, Occurrence, Picked, Reading, Snapshot, Table, Waited
from ._selectors import quote
from ._values import Value
from ._window import App, Window

__all__ = [
    "ActionOptions",
    "App",
    "AppInfo",
    "AppOutput",
    "Apps",
    "Assertions",
    "Bounds",
    "Calls",
    "Change",
    "ChangeKind",
    "Check",
    "Code",
    "Confirm",
    "Desktop",
    "Diagnosis",
    "Display",
    "Element",
    "Error",
    "Event",
    "EventKind",
    "Events",
    "Listing",
    "Locator",
    "LocatorAssertions",
    "Matches",
    "MenuEntry",
    "Node",
    "Occurrence",
    "Outcome",
    "Picked",
    "Point",
    "Polled",
    "Reading",
    "Recognition",
    "Recording",
    "Reply",
    "Role",
    "Run",
    "SavedFlow",
    "Screen",
    "Screenshot",
    "Settings",
    "Snapshot",
    "State",
    "Table",
    "TextLine",
    "Value",
    "Verdict",
    "Via",
    "Waited",
    "Window",
    "WindowInfo",
    "binary_path",
    "expect",
    "quote",
]
__all__ += _errors.__all__
