"""File names for tests, whose ids may hold any text."""

from __future__ import annotations

import hashlib
import re

_MAX_LENGTH = 80


def unique_name(text: str) -> str:
    """A name that every file system takes, and that differs for texts that differ in any way."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", text)[-_MAX_LENGTH:].strip("-")
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
    return f"{readable}-{digest[:8]}"


def plain_name(text: str) -> str:
    """`text` itself, if it is safe and no file system takes another such text for the same."""
    is_plain = re.fullmatch(r"[a-z0-9_]+", text) and len(text) <= _MAX_LENGTH
    is_device = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", text)
    return text if is_plain and not is_device else unique_name(text)
