"""What the tests of the package share: the fixture apps, and witnesses of what happened."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests/fixtures"
# The toolkits' bindings are installed for the system's Python.
SYSTEM_PYTHON = "/usr/bin/python3"
PATIENCE = 60


def until(what, condition):
    """Waits for a condition that nothing announces, and returns its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.01)
    return value


def open_fixture(desktop, name, *args):
    return desktop.open(SYSTEM_PYTHON, [FIXTURES / name, *args], confirm=True)


def log_of(app):
    return app.output().text.splitlines()


def logs(app, line):
    until(f"the app to log {line!r}", lambda: line in log_of(app))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def processes_with(name, value):
    """The processes whose environment has this variable."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if f"{name}={value}".encode() in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                found.append(int(pid))
    return found


@contextlib.contextmanager
def python_running(code, environment):
    """Another Python, in a process group of its own, as a shell would start it."""
    path = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    # A test run that a shell has started in the background ignores Ctrl+C, and passes that on.
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{code}"
    with subprocess.Popen(
        [sys.executable, "-W", "error", "-u", "-c", code],
        env={**environment, "PYTHONPATH": os.pathsep.join(path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
