import os
import signal

import pytest
from a11y_desktop import Desktop
from client_support import open_fixture, until


@pytest.fixture(scope="session")
def private():
    """One private desktop for all the tests of a worker."""
    with Desktop.private() as desktop:
        yield desktop


@pytest.fixture
def start(private):
    """Opens a fixture app, which ends with the test."""
    apps = []

    def start(name, *args):
        apps.append(open_fixture(private, name, *args))
        return apps[-1]

    yield start
    for app in apps:
        if app.output().status is None:
            os.kill(app.pid, signal.SIGKILL)
            until("its end", lambda app=app: app.output().status)


@pytest.fixture
def as_visible(private):
    """The `env` with which a plain `Desktop` takes the private desktop for the user's own."""
    return {**dict.fromkeys(os.environ), **private.environment}
