"""Writes the type stub of the functions, from the table of commands. Run it after changing a command's options."""

import subprocess
import sys
from inspect import Parameter
from pathlib import Path

from tetrascope._commands import COMMANDS, Argument, Command
from tetrascope._functions import parameter

STUB = Path(__file__).parent / "tetrascope" / "__init__.pyi"
RESULTS = {"data": "Dataset", "table": "Array", "stats": "dict[str, Any]"}
HEADER = """\
# Written by write_stub.py.
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from typing_extensions import Unpack

from ._arrays import Array
from ._dataset import Dataset as Dataset
from ._dataset import DataWarning as DataWarning
from ._dataset import Source
from ._native import Error as Error

__version__: str

_Values: TypeAlias = str | Sequence[Any] | Mapping[str, Any] | Array
"""


def annotation(argument: Argument) -> str:
    if argument.type == "flag":
        return "bool"
    if argument.name == "output":
        own = "str | os.PathLike[str]"
    elif argument.type == "choice":
        own = f"Literal{argument.choices}"
    else:
        own = {"integer": "int", "number": "float", "file": "Source", "text": "_Values"}[argument.type]
    if argument.repeats and argument.type != "text":
        own += f" | Sequence[{own}]"
    return own if argument.required else own + " | None"


def definition(command: Command) -> str:
    parts: list[str] = []
    for argument in command.arguments.values():
        if argument.shared:
            continue
        kind = parameter(argument).kind
        if kind is Parameter.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        star = "*" if kind is Parameter.VAR_POSITIONAL else ""
        parts.append(f"{star}{argument.name}: {annotation(argument)}" + ("" if argument.required else " = ..."))
    parts.append("**shared: Unpack[_Shared]")
    return f"def {command.name}({', '.join(parts)}) -> {RESULTS[command.result]}: ..."


def stub() -> str:
    lines = [HEADER, "class _Shared(TypedDict, total=False):"]
    for argument in COMMANDS["open"].arguments.values():
        if argument.shared:
            lines.append(f"    {argument.name}: {annotation(argument)}")
    lines += map(definition, COMMANDS.values())
    ruff = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    return subprocess.run(ruff, input="\n".join(lines), capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    STUB.write_text(stub())
