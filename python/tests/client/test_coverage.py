"""Every argument of every tool can be given through the hand-written classes."""

import ast
import inspect
import typing
from pathlib import Path

import a11y_desktop
from a11y_desktop import Calls
from a11y_desktop._actions import ActionArguments, Aim
from a11y_desktop._camera import Area

# The methods whose results are spread into a call's arguments.
SPREAD = {"_action": ActionArguments, "_aim": Aim, "_area": Area}
# `launch` has all the arguments of `open`, which is checked below.
REPLACED = {"open": "launch"}


def methods():
    return {name: method for name, method in vars(Calls).items() if not name.startswith("_")}


def keywords_given():
    """For each call and each of its arguments, the expressions that the package passes."""
    given = {name: {} for name in methods()}
    for path in Path(a11y_desktop.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
            if not (is_method and ast.unparse(node.func.value).endswith("calls")):
                continue
            for keyword in node.keywords:
                names = (
                    [keyword.arg]
                    if keyword.arg
                    else SPREAD[keyword.value.func.attr].__annotations__
                )
                for name in names:
                    given[node.func.attr].setdefault(name, []).append(keyword.value)
    return given


def test_every_argument_is_reachable():
    given = keywords_given()
    for call, method in methods().items():
        wanted = set(inspect.signature(method).parameters) - {"self", "timeout", "confirm"}
        assert wanted - set(given[REPLACED.get(call, call)]) == set(), call


def test_every_choice_is_reachable():
    sources = "".join(path.read_text() for path in Path(a11y_desktop.__file__).parent.glob("*.py"))
    given = keywords_given()
    for call, method in methods().items():
        for name, hint in typing.get_type_hints(method).items():
            literals = [
                h for h in (hint, *typing.get_args(hint)) if typing.get_origin(h) is typing.Literal
            ]
            for choice in (choice for literal in literals for choice in typing.get_args(literal)):
                values = given[call][name]
                if all(isinstance(value, ast.Constant) for value in values):
                    assert choice in [value.value for value in values], (call, name)
                else:
                    assert f'"{choice}"' in sources, (call, name)
