"""A function for each command, with the command's options as its signature and their help as its documentation."""

import textwrap
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from ._commands import COMMANDS, Argument, Command
from ._dataset import run

_NUMBERS = {"integer": int, "number": float}


def _default(argument: Argument) -> object:
    """It is only shown. An option that is not given is left to the command."""
    if argument.required:
        return Parameter.empty
    if argument.type == "flag":
        return False
    if argument.default is None:
        return None
    return _NUMBERS.get(argument.type, str)(argument.default)


def parameter(argument: Argument) -> Parameter:
    if argument.flag:
        return Parameter(argument.name, Parameter.KEYWORD_ONLY, default=_default(argument))
    if argument.repeats:
        return Parameter(argument.name, Parameter.VAR_POSITIONAL)
    return Parameter(argument.name, Parameter.POSITIONAL_OR_KEYWORD, default=_default(argument))


def _documentation(command: Command) -> str:
    lines = [command.about + ".", ""]
    for argument in command.arguments.values():
        form = " | ".join(argument.choices) if argument.type == "choice" else argument.form
        has_form = argument.flag and argument.type != "flag"
        lines.append(f"{argument.name} : {form}" if has_form else argument.name)
        lines += textwrap.wrap(
            command.in_python_words(argument.help), 100, initial_indent="    ", subsequent_indent="    "
        )
    return "\n".join(lines)


def _function(command: Command) -> Callable[..., Any]:
    signature = Signature([parameter(argument) for argument in command.arguments.values()])

    def function(*inputs: Any, **options: Any) -> Any:
        given = signature.bind(*inputs, **options).arguments
        for name, values in given.items():
            if signature.parameters[name].kind is Parameter.VAR_POSITIONAL and len(values) == 1:
                given[name] = values[0]
        return run(command, given)

    function.__name__ = command.name
    function.__qualname__ = command.name
    function.__module__ = "tetrascope"
    function.__doc__ = _documentation(command)
    function.__dict__["__signature__"] = signature
    return function


FUNCTIONS = {name: _function(command) for name, command in COMMANDS.items()}
