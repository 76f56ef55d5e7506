"""Read and operate desktop apps through the accessibility tree.

    from a11y_desktop import Desktop, expect

    with Desktop.private() as desktop:
        editor = desktop.open("mousepad")
        editor.locator("textbox").set("Dear Ada,")
        expect(editor.locator("textbox")).to_have_value("Dear Ada,")

Calls block, and times are in seconds. Each call sees the app as it is now, and each action reports
what was seen to come of it.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from ._generated.version import VERSION as _VERSION

__version__ = _VERSION

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._generated.errors import *  # noqa: F403
else:
    # pytest imports this for the plug-in in every project, so the rest waits until it is used.
    def __getattr__(name):
        if name == "__all__" or not name.startswith("_"):
            api = _import_module("._api", __name__)
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__getattr__("__all__"), "__version__"]
