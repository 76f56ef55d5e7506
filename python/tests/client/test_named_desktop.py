"""A desktop that the `a11y` command has started."""

import subprocess
import uuid

import pytest
from a11y_desktop import Desktop, NoDesktopError
from a11y_desktop._binary import binary_path
from client_support import logs, open_fixture


def test_it_is_used_by_name_and_outlives_its_user(tmp_path):
    name = f"test-{uuid.uuid4().hex}"
    subprocess.run([binary_path(), "desktop", "start", name], check=True)
    try:
        with Desktop(desktop=name, on_close="keep", audit_log=tmp_path / "log") as desktop:
            app = open_fixture(desktop, "tally.py", "tally")
            button = app.locator("button 'A'")
            box = button.read().element.bounds
            assert app.find_at(box.x + 5, box.y + 5).selector == 'button "A"'
            assert button.click().call_id in (tmp_path / "log").read_text()
            logs(app, "click A")
        with Desktop(desktop=name) as desktop:
            assert desktop.window(pid=app.pid).locator("text 'click A'").count() == 1
    finally:
        subprocess.run([binary_path(), "desktop", "stop", name], check=True)
    with pytest.raises(NoDesktopError, match=name):
        Desktop(desktop=name)
