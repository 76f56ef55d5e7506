"""Runs the examples in docs/python.md, in order, as one program."""

import re
import subprocess
import sys

from client_support import FIXTURES, ROOT, SYSTEM_PYTHON


def test_the_manuals_examples_work(tmp_path, as_visible):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    programs = {"contacts": "qt_form.py 6"}
    for name, command in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nexec {SYSTEM_PYTHON} {FIXTURES}/{command}\n")
        (tmp_path / name).chmod(0o755)
    environment = {name: value for name, value in as_visible.items() if value is not None}
    environment["PATH"] = f"{tmp_path}:{environment['PATH']}"
    program = [sys.executable, "-W", "error", "-c", "\n".join(examples)]
    subprocess.run(program, env=environment, cwd=tmp_path, check=True)
    assert (tmp_path / "letter.txt").read_text() == "Dear Ada,"
