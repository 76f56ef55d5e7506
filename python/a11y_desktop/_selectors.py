"""Builds selectors, menu paths and descriptions of windows from text that may hold anything."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ._generated.errors import InvalidArgumentError
from ._values import nonblank

__tracebackhide__ = True

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPES = {
    **{code: f"\\u{code:04x}" for code in [*range(0x20), 0x7F, 0x85, 0x2028, 0x2029]},
    **str.maketrans({'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}),
}
_INLINE_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
_WORD = re.compile(r"[A-Za-z][\w-]*")


def quote(text: str) -> str:
    """`text` as a string in a selector, whatever characters it holds."""
    if _SURROGATE.search(text):
        raise InvalidArgumentError("the text has a lone surrogate, which is no character")
    return f'"{text.translate(_ESCAPES)}"'


def word(text: str, what: str) -> str:
    """A role or a state, which has no quotes around it and so must hold nothing else."""
    if not _WORD.fullmatch(text):
        raise InvalidArgumentError(f"{text!r} is not {what}")
    return str(text)


def regex_source(pattern: re.Pattern[str]) -> str:
    """The pattern with its flags inside it, as Rust's `regex` crate takes it."""
    if pattern.flags & re.ASCII:
        raise InvalidArgumentError("re.ASCII is not supported", recovery="write [0-9] for \\d")
    flags = "".join(letter for flag, letter in _INLINE_FLAGS.items() if pattern.flags & flag)
    return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern


def attribute(name: str, wanted: str | re.Pattern[str], operator: str = "=") -> str:
    if isinstance(wanted, re.Pattern):
        escape = lambda found: "\\/" if found[0] == "/" else found[0]  # noqa: E731
        source = re.sub(r"\\.|/", escape, regex_source(wanted), flags=re.DOTALL)
        return f"[{name}=/{source}/]"
    return f"[{name}{operator}{quote(wanted)}]"


def as_step(selector: str) -> str:
    """`selector` in a form that a filter or a further step applies to as a whole."""
    selector = selector.strip()
    # A string would be taken for the name of a role before it.
    needs_group = "," in selector or selector.startswith(('"', "'", "“", "‘"))
    return f"({selector})" if needs_group else selector


def menu_path(path: str | Sequence[str]) -> str:
    if isinstance(path, str):
        return path
    # A backslash in a menu path only keeps the next character, so `\n` would be no line break.
    names = (re.sub(r'["\\]', r"\\\g<0>", nonblank(name, "a menu's name")) for name in path)
    return " > ".join(f'"{name}"' for name in names)


def describe_window(
    app: str | None, title: str | None, title_contains: str | None, pid: int | None
) -> str:
    if title is not None and title_contains is not None:
        raise InvalidArgumentError("give either title or title_contains")
    texts = {"app": app, "title": title, "title*": title_contains}
    parts = [
        f"{key}={quote(nonblank(text, key.rstrip('*')))}"
        for key, text in texts.items()
        if text is not None
    ]
    if pid is not None:
        parts.append(f"pid={pid:d}" if parts else f"pid:{pid:d}")
    if not parts:
        raise InvalidArgumentError("name the window, or give its app, title or pid")
    return " ".join(parts)
