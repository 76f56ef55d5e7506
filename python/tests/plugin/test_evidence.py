"""What a failure attaches."""

from pathlib import Path
from xml.etree import ElementTree

from a11y_desktop.pytest_plugin._names import plain_name, unique_name

pytest_plugins = "pytester"

ALL = ["a11y_output", "a11y_screenshot", "a11y_tree"]


def attached(project):
    """The files that the JUnit report names, by test and by property."""
    files = {}
    for case in ElementTree.parse(project.path / "junit.xml").iter("testcase"):
        own = {each.get("name"): Path(each.get("value")) for each in case.iter("property")}
        files.setdefault(case.get("name"), {}).update(own)
    return files


def test_a_failure_in_any_phase_attaches_the_tree_a_screenshot_and_the_output(project):
    tests = """
        import pytest

        @pytest.fixture
        def bad_start(app):
            app.locator("textbox").set("in setup")
            raise ValueError

        @pytest.fixture
        def bad_end(app):
            yield
            app.locator("textbox").set("in teardown")
            raise ValueError

        def test_setup(bad_start): pass

        def test_teardown(bad_end): pass

        @pytest.mark.parametrize("_", ["../.."])
        def test_call(app, _):
            app.locator("textbox").set("in call")
            assert False

        @pytest.mark.xfail
        def test_expected(app):
            assert False
    """
    result = project.run(tests, "-n2", "--junit-xml=junit.xml")
    result.assert_outcomes(passed=1, failed=1, errors=2, xfailed=1)
    files = attached(project)
    for phase in ("setup", "teardown", "call"):
        own = files["test_call[../..]" if phase == "call" else f"test_{phase}"]
        assert sorted(own) == ALL
        assert f'"in {phase}"' in own["a11y_tree"].read_text()
        assert f"note in {phase}" in own["a11y_output"].read_text()
        assert own["a11y_screenshot"].read_bytes().startswith(b"\x89PNG")
        assert own["a11y_tree"].parent.parent == project.path / "a11y-results"
        result.stdout.fnmatch_lines(
            ["*- a11y tree of pid *", f'*textbox*"in {phase}"*', "saved in *.png", "note in *"]
        )
    assert not files["test_expected"]
    project.assert_nothing_is_left()


def test_the_real_failure_shows_whatever_has_become_of_the_app(project):
    tests = """
        import contextlib, os, signal
        from a11y_desktop import Error

        def test_crashed(app):
            with contextlib.suppress(Error):
                app.locator('button "Crash"').click()
            raise ValueError("first cause")

        def test_frozen(app):
            os.kill(app.pid, signal.SIGSTOP)
            raise ValueError("second cause")

        def test_closed(desktop, app):
            desktop.close()
            raise ValueError("third cause")
    """
    (project.path / "taken").write_text("A file is where the folder should be.")
    result = project.run(tests, "--a11y-output=taken")
    result.assert_outcomes(failed=3)
    result.stdout.fnmatch_lines(
        [
            *("E *first cause", "out of cheese", "(it has ended: exit status: 3)", "not saved: *"),
            *("E *second cause", "*not read*", "(it is running)"),
            *("E *third cause", "not read: the Desktop is closed"),
        ]
    )
    project.assert_nothing_is_left()


def test_no_secret_is_attached_and_a_pass_clears_what_was(project, monkeypatch):
    monkeypatch.setenv("MEMO_KEY", "correct-horse")
    (project.path / "a11y.toml").write_text('[secrets.key]\nenv = "MEMO_KEY"\napps = ["memo"]')
    tests = """
        def test_secret(desktop, app):
            app.locator("textbox").set_secret("key")
            assert False
    """
    result = project.run(tests, "-oa11y_config=a11y.toml", "--showlocals", "--junit-xml=junit.xml")
    result.stdout.fnmatch_lines(["not taken: the app shows a secret", "note ${secret:key}"])
    files = attached(project)["test_secret"]
    assert sorted(files) == ["a11y_output", "a11y_tree"]
    texts = [path.read_text() for path in [*files.values(), project.path / "junit.xml"]]
    assert not any("horse" in text for text in [*texts, *result.outlines, *result.errlines])

    project.run("def test_secret(desktop): pass").assert_outcomes(passed=1)
    assert not any(path.exists() for path in files.values())


def test_file_names_are_safe_and_differ_even_where_letter_case_does_not_count():
    ids = ["test_a", "test_A", "t[a/b]", "t[a\\b]", "t[..]", "nul", "é", "è", "\ud800", "x" * 999]
    for name_of in (plain_name, unique_name):
        names = {name_of(each).lower() for each in ids}
        assert len(names) == len(ids) and "nul" not in names
        assert all(len(name) < 100 and name.isascii() for name in names)
        assert not set("".join(names)) & set('./\\:*?"<>|')
    assert plain_name("test_a") == "test_a"


def test_a_trace_is_kept_for_the_tests_that_the_option_names(project):
    tests = """
        def test_good(app):
            app.locator("textbox").set("first")

        def test_bad(app):
            app.locator("textbox").set("<b>second</b>")
            app.locator("button 'Missing'").click(timeout=0)
    """
    options = ["--junit-xml=junit.xml", "--a11y-scope=worker"]
    project.run(tests, *options, "--a11y-trace=failed").assert_outcomes(passed=1, failed=1)
    page = attached(project)["test_bad"]["a11y_trace"].read_text()
    assert "&lt;b&gt;second" in page and "not_found" in page and "data:image/png" in page
    assert "&quot;first&quot;" not in page and "not finished" not in page
    assert len(list((project.path / "a11y-results").iterdir())) == 1

    project.run(tests, *options, "--a11y-trace=all", "-k", "good").assert_outcomes(passed=1)
    assert "&quot;first&quot;" in attached(project)["test_good"]["a11y_trace"].read_text()
