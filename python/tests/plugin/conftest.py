from pathlib import Path

import pytest

CONFTEST = """
import pytest

MEMO = {memo!r}

@pytest.fixture
def open_memo(desktop):
    def open_memo(*args):
        app = desktop.open(MEMO, args)
        # The outer test looks for these afterwards.
        with open("opened", "a") as log:
            print(app.pid, desktop.home, file=log)
        return app
    return open_memo

@pytest.fixture
def app(open_memo):
    return open_memo()
"""


class Project:
    """A user's project, whose tests have the fixtures `app` and `open_memo`."""

    memo = Path(__file__).with_name("memo.py")

    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path
        pytester.makeconftest(CONFTEST.format(memo=str(self.memo)))

    def run(self, tests, *options):
        self.pytester.makepyfile(test_it=tests)
        return self.pytester.runpytest_subprocess("-p", "no:cacheprovider", *options, timeout=300)

    def opened(self):
        """The pid and the home folder of each app that was opened."""
        lines = (line.split(" ", 1) for line in (self.path / "opened").read_text().splitlines())
        return [(int(pid), Path(home)) for pid, home in lines]

    def assert_nothing_is_left(self):
        for pid, home in self.opened():
            assert not self.is_running(pid) and not home.exists()

    @staticmethod
    def is_running(pid):
        """A zombie has no command line."""
        try:
            return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
        except OSError:
            return False


@pytest.fixture
def project(pytester):
    return Project(pytester)
