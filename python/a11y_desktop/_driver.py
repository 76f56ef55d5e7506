"""The `a11y driver` process, and the exchange of JSON lines with it.

Only two threads of our own touch its pipes. A caller just waits on a queue, so an interrupt never
leaves half a line written or read.
"""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import os
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence

from ._error import Error
from ._generated.errors import (
    ERROR_CLASSES,
    InDoubtError,
    InternalError,
    InvalidArgumentError,
    NoDesktopError,
)
from ._generated.version import VERSION
from ._reply import Json, Reply

__tracebackhide__ = True

# Windows delivers Ctrl+C only between waits, so no wait is longer than this.
_WAKE_SECONDS = 0.1
_START_SECONDS = 120.0
_CANCEL_SECONDS = 15.0
_EXIT_SECONDS = 30.0
_SIGNAL_SECONDS = 10.0
_DRAIN_SECONDS = 1.0
_READ_BYTES = 1 << 16
# The driver exits on a line that is much longer.
_MAX_REQUEST_BYTES = 16 << 20
_GREETING_ID = 0


class _Pending:
    """A call that has no reply yet."""

    def __init__(self) -> None:
        self.reply: Json | None = None
        # None only wakes the caller. The reply is kept apart, as an interrupt can lose an item.
        self.questions: queue.SimpleQueue[str | None] = queue.SimpleQueue()


class Driver:
    """A running driver. Any number of threads may call it at once."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self._ids = itertools.count(_GREETING_ID + 1)
        self._pending = {_GREETING_ID: _Pending()}
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._has_ended = False
        self._is_closed = False
        self.is_inherited = False
        """Whether this is the copy in a forked child, which must leave the driver alone."""
        with _fork_lock:
            self._process = _spawn(command, environment)
            _drivers.add(self)
        try:
            for work in (self._write_requests, self._read_replies):
                threading.Thread(target=work, name="a11y driver", daemon=True).start()
            self.environment: dict[str, str] = self._greeting(command[0])["environment"]
        except BaseException:
            self.close()
            raise

    def call(self, request: Json, *, mutates: bool, ask: Callable[[str], bool] | None) -> Reply:
        """Sends a request and waits for its reply. Any exception meanwhile cancels the call."""
        if self.is_inherited:
            raise NoDesktopError(
                "this Desktop belongs to the process that this one was forked from",
                recovery="make a new Desktop in this process",
            )
        if self._is_closed or self._has_ended:
            raise self._ended_error(is_in_doubt=False)
        number, pending = next(self._ids), _Pending()
        line = _encode({"id": number, **request})
        self._pending[number] = pending
        try:
            self._outbox.put(line)
            for question in self._wait(pending):
                # Anything but True is a refusal, as a coroutine or the text "no" would be true.
                answer = ask is not None and ask(question) is True
                self._outbox.put(_encode({"id": number, "answer": answer}))
        except BaseException:
            self._cancel(number, pending)
            raise
        finally:
            del self._pending[number]
        if pending.reply is None:
            raise self._ended_error(is_in_doubt=mutates)
        return _decode_reply(pending.reply)

    def close(self) -> None:
        """Ends the driver, which first cancels its calls and releases its keys."""
        if self.is_inherited:
            return
        self._is_closed = True
        self._outbox.put(None)
        if self._exits_within(_EXIT_SECONDS):
            return
        self._process.terminate()
        if not self._exits_within(_SIGNAL_SECONDS):
            self._process.kill()
            self._exits_within(_SIGNAL_SECONDS)

    def _exits_within(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def _greeting(self, program: str) -> Json:
        pending = self._pending[_GREETING_ID]
        for _ in self._wait(pending, _START_SECONDS):
            pass
        greeting = pending.reply
        if greeting is None:
            raise NoDesktopError(
                f"{program} did not start as a driver: it {self._describe_end()}",
                recovery="see what it wrote to stderr",
            )
        if "version" not in greeting:
            raise _decode_error(greeting.get("error", greeting))
        if greeting["version"] != VERSION:
            raise NoDesktopError(
                f"{program} is version {greeting['version']}, and this package is {VERSION}",
                recovery="install a11y-desktop again, and unset A11Y_BINARY",
            )
        return greeting

    def _wait(self, pending: _Pending, seconds: float = float("inf")) -> Iterator[str]:
        """Yields the call's questions until it has a reply, the driver ends or the time is up."""
        until = time.monotonic() + seconds
        while pending.reply is None and not self._has_ended and time.monotonic() < until:
            try:
                question = pending.questions.get(timeout=_WAKE_SECONDS)
            except queue.Empty:
                # The pipe stays open after the driver's death if another process has inherited it.
                if self._process.poll() is not None:
                    until = min(until, time.monotonic() + _DRAIN_SECONDS)
                continue
            if question is not None:
                yield question

    def _cancel(self, number: int, pending: _Pending) -> None:
        """The driver replies to a cancelled call once it has released the call's keys."""
        self._outbox.put(_encode({"cancel": number}))
        for _ in self._wait(pending, _CANCEL_SECONDS):
            pass

    def _describe_end(self) -> str:
        if not self._exits_within(_DRAIN_SECONDS):
            return "does not answer"
        status = self._process.returncode
        return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"

    def _ended_error(self, *, is_in_doubt: bool) -> Error:
        cause = "the Desktop is closed" if self._is_closed else f"a11y {self._describe_end()}"
        if is_in_doubt:
            return InDoubtError(
                f"{cause}, and the action that was under way may have taken effect",
                recovery="make a new Desktop, and read the app before you repeat it",
                sent=True,
            )
        return NoDesktopError(cause, recovery="make a new Desktop")

    def _write_requests(self) -> None:
        assert self._process.stdin is not None
        # A broken pipe means that the driver has ended, which the reading thread reports.
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (line := self._outbox.get()) is not None:
                rest = memoryview(line)
                while rest:
                    rest = rest[pipe.write(rest) :]

    def _read_lines(self) -> Iterator[bytes]:
        assert self._process.stdout is not None
        parts: list[bytes] = []
        with self._process.stdout as pipe:
            while chunk := pipe.read(_READ_BYTES):
                *line_ends, rest = chunk.split(b"\n")
                for end in line_ends:
                    yield b"".join([*parts, end])
                    parts.clear()
                parts.append(rest)

    def _read_replies(self) -> None:
        try:
            for line in self._read_lines():
                self._deliver(json.loads(line))
        except ValueError:
            # A program that writes anything but JSON is no driver, and is treated as ended.
            pass
        finally:
            self._has_ended = True
            self._outbox.put(None)
            for pending in list(self._pending.values()):
                pending.questions.put(None)

    def _deliver(self, message: Json) -> None:
        pending = self._pending.get(message.get("id", _GREETING_ID))
        if pending is None:
            return
        if "question" not in message:
            pending.reply = message
        pending.questions.put(message.get("question"))

    def _disown(self) -> None:
        """The driver exits when its input closes, so a forked child must not hold that open."""
        self.is_inherited = True
        for pipe in (self._process.stdin, self._process.stdout):
            if pipe is not None:
                pipe.close()
        # Otherwise `Popen` warns that a process, which is not this one's child, is still running.
        self._process.returncode = 0


def _spawn(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # The terminal sends Ctrl+C to a whole process group, so the driver gets a group of its own.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    try:
        # A buffered pipe has a lock, which a fork or the interpreter's exit could find taken.
        return subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            start_new_session=True,
            creationflags=flags,
        )
    except OSError as error:
        raise NoDesktopError(f"cannot run {command[0]}: {error.strerror}") from error
    except ValueError as error:
        raise InvalidArgumentError(f"a setting or a variable is not valid: {error}") from None


def _encode(message: Json) -> bytes:
    try:
        line = json.dumps(message, ensure_ascii=False, allow_nan=False).encode() + b"\n"
    except UnicodeEncodeError:
        raise InvalidArgumentError("a text has a lone surrogate, which is no character") from None
    except ValueError as error:
        raise InvalidArgumentError(str(error)) from None
    if len(line) > _MAX_REQUEST_BYTES:
        raise InvalidArgumentError(f"the arguments are longer than {_MAX_REQUEST_BYTES} bytes")
    return line


def _decode_error(error: Json) -> Error:
    return ERROR_CLASSES.get(error["code"], InternalError)(
        error["message"],
        seen=error["seen"],
        recovery=error["recovery"],
        retryable=error["retryable"],
        sent=error["sent"],
        call_id=error.get("call_id"),
    )


def _decode_reply(reply: Json) -> Reply:
    if "error" in reply:
        raise _decode_error(reply["error"])
    images = tuple(base64.b64decode(image["data"]) for image in reply.get("images", ()))
    return Reply(reply["result"], reply["text"], images)


_drivers: weakref.WeakSet[Driver] = weakref.WeakSet()
# This keeps a fork from coming between a driver's start and its entry in the set.
_fork_lock = threading.RLock()


def _after_fork_in_child() -> None:
    _fork_lock.release()
    for driver in _drivers:
        driver._disown()


if sys.platform != "win32":
    os.register_at_fork(
        before=_fork_lock.acquire,
        after_in_parent=_fork_lock.release,
        after_in_child=_after_fork_in_child,
    )
