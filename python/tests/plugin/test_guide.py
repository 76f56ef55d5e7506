"""The guide shows the tests in `examples`, which CI runs."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_the_guides_code_is_that_of_the_example_files():
    guide = (ROOT / "docs/test-your-app.md").read_text(encoding="utf-8")
    shown = re.findall(r"(?:\(\.\./(\S+)\):\n\n)?```(?:python|rust|yaml)\n(.*?)```", guide, re.S)
    patterns = ("*/test_*.py", "rust/tests/*.rs", "workflow.yml")
    files = [path for pattern in patterns for path in (ROOT / "examples").glob(pattern)]
    assert sorted(shown) == sorted(
        (path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")) for path in files
    )
