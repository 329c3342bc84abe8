"""The program's table of commands, and how Python's values are spelt as their options."""

import json
import keyword
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from . import _native


def python_name(word: str) -> str:
    name = word.replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def _flatten(value: object) -> Iterator[str]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, str):
        for item in value:
            yield from _flatten(item)
    else:
        yield "" if value is None else str(value)


@dataclass
class Argument:
    name: str
    flag: str | None
    """None for one that is given by position."""
    type: str
    choices: list[str]
    form: str
    """As the help shows its value, such as `FIELD=LO,HI`."""
    required: bool
    repeats: bool
    shared: bool
    default: str | None
    help: str

    def __post_init__(self) -> None:
        self.name = python_name(self.name)

    def spell(self, value: object) -> str:
        """A sequence is joined by the separators that the form has, and then by commas."""
        if isinstance(value, Mapping):
            return json.dumps(value, default=lambda array: array.tolist())
        separators = iter(re.findall("[=,/:]", self.form))
        first, *others = [*_flatten(value)] or [""]
        return first + "".join(next(separators, ",") + item for item in others)

    def values(self, given: Any) -> list[Any]:
        """Those of one that can be repeated may come in a list."""
        is_list = self.repeats and isinstance(given, list | tuple)
        if is_list and self.type == "file":
            is_list = not any(isinstance(item, list | tuple | Number) for item in given)
        elif is_list:
            is_list = not any(isinstance(item, Number) for item in given)
        return list(given) if is_list else [given]


@dataclass
class Command:
    words: list[str]
    about: str
    arguments: dict[str, Argument]

    @property
    def name(self) -> str:
        return "_".join(self.words)

    @property
    def result(self) -> str:
        """What it gives follows from what it can save: `data`, `table`, or only `stats`."""
        if self.name in ("open", "demo"):
            return "data"
        output = self.arguments.get("output")
        return {"OUT": "data", "OUT.npy": "table"}.get(output.form if output else "", "stats")

    def in_python_words(self, text: str) -> str:
        """With the names of its parameters in place of its flags."""
        names = {argument.flag: argument.name for argument in self.arguments.values()}

        def rename(found: re.Match[str]) -> str:
            return names.get(found[1], found[0])

        return re.sub(r"(?<![\w-])(--?[a-z][a-z-]*)(?: <[^>]*>)?", rename, text)


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def _read_table() -> Iterator[Command]:
    for entry in json.loads(_native.commands()):
        arguments = [Argument(**fields) for fields in entry["arguments"]]
        arguments.sort(key=lambda argument: (argument.flag is not None, argument.shared))
        yield Command(entry["words"], entry["about"], {argument.name: argument for argument in arguments})


COMMANDS = {command.name: command for command in _read_table()}
