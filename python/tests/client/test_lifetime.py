"""Starting, interrupting and ending: no key stays down, and no process stays behind."""

import gc
import os
import signal
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import a11y_desktop as a11y
import pytest
from a11y_desktop import Desktop
from client_support import (
    FIXTURES,
    SYSTEM_PYTHON,
    is_running,
    log_of,
    logs,
    open_fixture,
    processes_with,
    python_running,
    until,
)

MARK = "TEST_MARK"
SHIFT, X = 0x01000020, ord("X")


def test_ctrl_c_releases_a_held_key_and_leaves_the_desktop_usable(start, private):
    app = start("qt_orders.py")
    code = f"""
from a11y_desktop import Desktop
window = Desktop().window(pid={app.pid})
try:
    window.key("Shift+X", hold=10)
except KeyboardInterrupt:
    print("interrupted")
    input()
    window.key("y")
"""
    with python_running(code, private.environment) as python:
        logs(app, f"down {X}")
        # A terminal signals the whole group.
        os.killpg(python.pid, signal.SIGINT)
        assert python.stdout.readline() == "interrupted\n"
        logs(app, f"up {X}")
        logs(app, f"up {SHIFT}")
        python.communicate("\n")
        assert python.returncode == 0
    logs(app, f"up {ord('Y')}")


def test_a_killed_python_releases_its_keys(start, private):
    app = start("qt_orders.py")
    code = f"import a11y_desktop as a; a.Desktop().window(pid={app.pid}).key('x', hold=10)"
    with python_running(code, private.environment) as python:
        logs(app, f"down {X}")
        python.kill()
    logs(app, f"up {X}")


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_a_private_desktop_outlives_ctrl_c_and_a_fork_but_not_its_python(end):
    code = """
import os, sys, warnings
import a11y_desktop
from client_support import open_fixture
desktop = a11y_desktop.Desktop.private()
app = open_fixture(desktop, "contacts.py")
warnings.simplefilter("ignore", DeprecationWarning)
if os.fork() == 0:
    try:
        app.tree()
    except a11y_desktop.NoDesktopError:
        sys.exit(7)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
try:
    print("ready")
    app.locator("slider").wait(timeout=60)
except KeyboardInterrupt:
    value = app.locator("textbox").first.value()
if os.fork() == 0:
    # This child lives on, and must not keep the desktop alive.
    print(value, os.getpid(), desktop.home)
    sys.stdin.read()
    os._exit(0)
if os.environ["TEST_END"] == "kill":
    os.wait()
"""
    mark = uuid.uuid4().hex
    with python_running(code, {**os.environ, MARK: mark, "TEST_END": end}) as python:
        assert python.stdout.readline() == "ready\n"
        assert len(processes_with(MARK, mark)) > 4
        os.killpg(python.pid, signal.SIGINT)
        value, child, home = python.stdout.readline().split()
        assert value == "old"
        if end == "kill":
            python.kill()
        assert python.wait() == (0 if end == "exit" else -signal.SIGKILL)
        until("the desktop to end", lambda: processes_with(MARK, mark) == [int(child)])
        assert not Path(home).exists()


def test_a_desktop_ends_once_nothing_uses_it(as_visible):
    mark = uuid.uuid4().hex
    app = open_fixture(Desktop(env={**as_visible, MARK: mark}), "qt_orders.py")
    gc.collect()
    assert app.locator('text "Idle"').is_visible()
    del app
    until("the driver and the app to end", lambda: not processes_with(MARK, mark))


def test_close_ends_only_the_apps_that_it_started(private, as_visible, tmp_path):
    (tmp_path / "b.txt").write_text("b")
    with private.open("mousepad") as running:
        with Desktop(env=as_visible) as desktop:
            own = open_fixture(desktop, "qt_orders.py")
            with desktop.open("mousepad", [tmp_path / "b.txt"]) as handed_over:
                assert (handed_over.pid, handed_over.started) == (running.pid, False)
            assert desktop.opened == (own,)
        assert not is_running(own.pid) and is_running(running.pid)
    assert not is_running(running.pid)
    with pytest.raises(a11y.NoDesktopError, match="closed"):
        own.tree()


def test_an_app_that_refuses_to_quit_is_killed_only_on_request(private, as_visible):
    with pytest.warns(UserWarning, match="left running"), Desktop(env=as_visible) as desktop:
        left = open_fixture(desktop, "qt_orders.py", "--stubborn")
    assert is_running(left.pid)
    with pytest.raises(a11y.ConfirmationRequiredError):
        private.window(pid=left.pid).quit(force=True)
    private.window(pid=left.pid).quit(force=True, confirm=True)

    with Desktop(env=as_visible, on_close="kill") as desktop:
        killed = open_fixture(desktop, "qt_orders.py", "--stubborn")
    assert not is_running(killed.pid)


def test_an_app_gets_its_variables_and_folder_and_tells_how_it_ended(private, tmp_path):
    args = [FIXTURES / "tally.py", "tally"]
    app = private.open(
        Path(SYSTEM_PYTHON), args, env={"FLAVOUR": "mint"}, cwd=tmp_path, confirm=True
    )
    with app:
        assert app.get_by_text(f"In {tmp_path} with mint").is_visible()
        assert app.output().status is None
        app.get_by_name("Quit").click(confirm=True)
        assert until("its end", lambda: app.output().status) == "exit status: 0"
    assert "click Quit" in log_of(app)


def test_a_process_of_ones_own_runs_on_the_desktop(private):
    assert private.home.is_dir() and private.home != Path.home()
    command = [SYSTEM_PYTHON, FIXTURES / "contacts.py"]
    with subprocess.Popen(command, env=private.environment, stdout=subprocess.DEVNULL) as process:
        try:
            private.window(pid=process.pid).wait(timeout=60)
        finally:
            process.kill()


def test_a_dead_driver_fails_its_calls(start, as_visible):
    app, mark = start("qt_orders.py"), uuid.uuid4().hex
    with Desktop(env={**as_visible, MARK: mark}) as desktop, ThreadPoolExecutor() as pool:
        (driver,) = processes_with(MARK, mark)
        window = desktop.window(pid=app.pid)
        reading = pool.submit(window.locator("slider").wait, timeout=60)
        acting = pool.submit(
            window.locator('button "Drop"').first.click, expect="slider", timeout=60
        )
        logs(app, "drop INV-1")
        os.kill(driver, signal.SIGKILL)
        assert isinstance(acting.exception(), a11y.InDoubtError) and acting.exception().sent
        assert isinstance(reading.exception(), a11y.NoDesktopError)
        with pytest.raises(a11y.NoDesktopError, match="signal 9"):
            window.focus()


def test_settings_reach_the_driver(start, as_visible, tmp_path):
    app = start("tally.py", "tally")
    (tmp_path / "config.toml").write_text("deny_apps = ['tally']")
    for options in [
        {"read_only": True},
        {"deny_apps": ["other", "tally"]},
        {"config": tmp_path / "config.toml"},
    ]:
        with Desktop(env=as_visible, **options) as desktop, pytest.raises(a11y.DeniedError):
            desktop.window(pid=app.pid).locator('button "A"').click()
    assert "click A" not in log_of(app)
    with pytest.raises(a11y.InvalidArgumentError, match="time-scale"):
        Desktop(env=as_visible, time_scale=0.5)


def test_a_wrong_program_is_named(tmp_path, monkeypatch):
    program = tmp_path / "a11y"
    monkeypatch.setenv("A11Y_BINARY", str(program))
    with pytest.raises(a11y.NoDesktopError, match="cannot run"):
        Desktop()
    for script, message in [
        ("exit 3", "status 3"),
        ("echo Hello", "did not start"),
        ("""echo '{"version":"0.0.1"}'""", "version 0.0.1"),
    ]:
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        with pytest.raises(a11y.NoDesktopError, match=message):
            Desktop()
