"""Which desktop a test gets, with which options, and what ends with the test."""

import subprocess
import sys

import pytest
from a11y_desktop import Desktop, expect

pytest_plugins = "pytester"


def test_a_project_that_does_not_use_it_pays_nothing(pytester):
    pytester.makepyfile("""
        import sys, pytest

        @pytest.fixture
        def desktop():
            return "the project's own"

        def test_own(desktop):
            assert desktop == "the project's own"
            assert not {"a11y_desktop._api", "a11y_desktop._driver"} & set(sys.modules)

        def test_fails(desktop):
            assert False
    """)
    result = pytester.runpytest_subprocess("--strict-config", "--strict-markers", "-Werror")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.no_fnmatch_line("*a11y tree*")
    assert not (pytester.path / "a11y-results").exists()


def test_each_test_has_its_own_desktop_under_xdist(project):
    tests = """
        import pytest

        @pytest.mark.parametrize("number", range(3))
        def test_alone(desktop, app, number):
            assert [each.pid for each in desktop.apps()] == [app.pid]
    """
    project.run(tests, "-n2").assert_outcomes(passed=3)
    assert len({home for _, home in project.opened()}) == 3
    project.assert_nothing_is_left()


def test_a_workers_desktop_is_reused_only_when_it_is_as_new(project):
    project.pytester.makeini("[pytest]\na11y_scope = worker")
    tests = """
        import os, signal, subprocess, pytest
        from a11y_desktop import Error
        from conftest import MEMO

        def test_leaves_a_frozen_app_and_other_defaults(desktop, app):
            with pytest.raises(Error):
                app.locator('button "Delete"').click(confirm=lambda _: False)
            desktop.timeout, desktop.confirm = 0.001, False
            os.kill(app.pid, signal.SIGSTOP)

        def test_shares_it_and_leaves_an_app_of_its_own(desktop, app):
            assert (desktop.timeout, len(desktop.apps())) == (None, 1)
            app.locator('button "Delete"').click()
            own = subprocess.Popen([MEMO], env=desktop.environment)
            desktop.window(pid=own.pid).wait()

        def test_gets_a_new_one(desktop, app):
            assert len(desktop.apps()) == 1

        @pytest.mark.a11y_options(env={"FIRST": "1"})
        def test_needs_another_and_closes_it(desktop, app):
            assert "variables 1" in app.output().text
            desktop.close()
    """
    project.run(tests).assert_outcomes(passed=4)
    homes = [home for _, home in project.opened()]
    assert homes[0] == homes[1] and len(set(homes)) == 3
    project.assert_nothing_is_left()


def test_an_interrupted_run_leaves_nothing(project):
    result = project.run("def test_interrupted(app): raise KeyboardInterrupt")
    assert result.ret == pytest.ExitCode.INTERRUPTED
    project.assert_nothing_is_left()


def test_options_come_from_the_ini_file_the_fixture_and_the_marker(project):
    project.pytester.makeini("""
        [pytest]
        a11y_timeout = 25
        a11y_config = a11y.toml
        a11y_env =
            FIRST=ini
            SECOND = ini
            THIRD=ini
    """)
    (project.path / "a11y.toml").write_text('deny_keys = ["F5"]')
    tests = """
        import pytest
        from a11y_desktop import DeniedError

        pytestmark = pytest.mark.a11y_options(env={"THIRD": "module"})

        @pytest.fixture
        def a11y_options(a11y_options):
            a11y_options["env"] |= {"SECOND": "fixture", "THIRD": "fixture"}
            return a11y_options

        @pytest.mark.a11y_options(env={"THIRD": "a=b"}, rate=0)
        def test_options(desktop, app):
            assert desktop.timeout == 25
            app.locator('button "Delete"').click()
            assert app.output().text.splitlines()[-2:] == ["variables ini fixture a=b", "deleted"]
            with pytest.raises(DeniedError):
                app.key("F5")
    """
    project.run(tests, "--strict-markers").assert_outcomes(passed=1)


def test_a_wrong_option_is_an_error_that_says_which(project):
    tests = """
        import pytest

        @pytest.mark.parametrize("_", [
            pytest.param(1, marks=pytest.mark.a11y_options(read_olny=True, env={"K": "hunter22"})),
            pytest.param(2, marks=pytest.mark.a11y_options(5)),
        ])
        def test_marked(desktop, _): pass
    """
    result = project.run(tests, "--showlocals")
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines(["a11y: *'read_olny'", "a11y: *only keyword arguments"])
    result.stdout.no_fnmatch_line("*hunter22*")
    result = project.run("def test_any(desktop): pass", "-o", "a11y_timeout=5s")
    result.stdout.fnmatch_lines(["a11y: a11y_timeout must be a number of seconds, not '5s'"])


def test_a_missing_package_is_an_error_that_names_it(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = project.run("def test_any(desktop): pass")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*apt-get install*xvfb*"])


def test_on_the_visible_desktop_only_the_tests_own_apps_are_shown_and_ended(project):
    project.pytester.makepyfile("""
        import pytest

        @pytest.mark.a11y_options(wayland=True)
        def test_fails(desktop, app):
            assert len(desktop.apps()) == 3
    """)
    # A private desktop stands in for the user's own.
    with Desktop.private(confirm=True) as visible:
        users = visible.open(project.memo)
        command = [sys.executable, "-m", "pytest", "--a11y-visible"]
        run = subprocess.run(command, env=visible.environment, capture_output=True, text=True)
        [(pid, _)] = project.opened()
        assert "assert 2 == 3" in run.stdout and f"a11y tree of pid {pid} " in run.stdout
        assert f"pid {users.pid} " not in run.stdout
        assert not project.is_running(pid)
        expect(users.locator("textbox")).to_be_visible()


def test_several_workers_cannot_share_the_visible_desktop(project):
    result = project.run("def test_nothing(): pass", "--a11y-visible", "-n2")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*2 workers cannot share the visible desktop*"])
