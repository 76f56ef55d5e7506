import pytest


@pytest.fixture
def a11y_options(a11y_options):
    """The tests name controls and numbers in English, whatever the machine's language is."""
    return a11y_options | {"env": {"LC_ALL": "C.UTF-8", "LANGUAGE": None}}
