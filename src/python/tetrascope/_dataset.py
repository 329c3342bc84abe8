"""Data sets, and running a command on them."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, as_floats, pack, pack_frames, pack_named, pack_optional, unpack
from ._commands import COMMANDS, Argument, Command, is_path


class DataWarning(UserWarning):
    """Something was repaired, or left out."""


def _warn(sentences: Sequence[str]) -> None:
    for sentence in sentences:
        # Past this function, its caller, and the public function that called that.
        warnings.warn(sentence, DataWarning, stacklevel=4)


class Dataset:
    """A cloud, a mesh, a flow, splats, a lattice, lines or particles. It never changes, and its arrays are read-only."""

    def __init__(self, data: _native.Data, stats: dict[str, Any]) -> None:
        self._data = data
        self._arrays: dict[str, Array | None] = {}
        self._fields: dict[str, Array] = {}
        self.stats = stats
        """What the function that made it reported, under the names that the command's `--json` has."""

    @classmethod
    def _built(cls, data: _native.Data, sentences: list[str]) -> Dataset:
        _warn(sentences)
        return cls(data, {})

    @classmethod
    def from_arrays(
        cls,
        points: ArrayLike,
        triangles: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
        *,
        colors: ArrayLike | None = None,
        face_fields: Mapping[str, ArrayLike] | None = None,
    ) -> Dataset:
        """A cloud of n × 3 points, or a mesh. Colours run to 255, or to 1 if they are floats."""
        built = _native.surface(
            pack(as_floats(points), "points"),
            pack_optional(triangles, "triangles"),
            None if normals is None else pack(as_floats(normals), "normals"),
            pack_optional(colors, "colors"),
            pack_named(fields),
            pack_named(face_fields),
        )
        return cls._built(*built)

    @classmethod
    def from_flow(
        cls,
        points: ArrayLike,
        velocity: ArrayLike,
        cells: ArrayLike | None = None,
        times: ArrayLike | None = None,
        fields: Mapping[str, ArrayLike] | None = None,
    ) -> Dataset:
        """A flow on cells of one shape, with their corners in VTK's order, or else on a structured grid.

        The points of a grid are nx × ny × nz × 3, or nx × ny × 2. The velocity and the fields are on the points or
        on the cells. With `times`, they may have the frames as a first axis, and so may the points of listed cells.
        """
        points = as_floats(points)
        if points.ndim < (3 if cells is None else 2):
            raise ValueError("`points` must be n × 3 with `cells`, or else a grid such as nx × ny × nz × 3")
        counts = [1, 1, 1]
        if cells is None:
            row_shapes = [points.shape[:-1], tuple(count - 1 for count in points.shape[:-1])]
            counts = [*reversed(points.shape[:-1]), 1][:3]
        else:
            row_shapes = [points.shape[-2:-1], np.shape(cells)[:1]]
        time_list = None if times is None else np.asarray(times, float).ravel().tolist()
        frames = 1 if time_list is None else len(time_list)
        built = _native.flow(
            pack_frames(points, "points", row_shapes[:1], frames),
            pack_optional(cells, "cells"),
            counts,
            pack_frames(as_floats(velocity), "velocity", row_shapes, frames),
            time_list,
            [(name, pack_frames(values, name, row_shapes, frames)) for name, values in (fields or {}).items()],
        )
        return cls._built(*built)

    @classmethod
    def from_splats(
        cls,
        points: ArrayLike,
        scales: ArrayLike,
        rotations: ArrayLike,
        opacities: ArrayLike,
        *,
        colors: ArrayLike | None = None,
        harmonics: ArrayLike | None = None,
    ) -> Dataset:
        """Gaussians with standard deviations, quaternions as w, x, y, z, and opacities from 0 to 1.

        Give either colours, as bytes or from 0 to 1, or n × k × 3 spherical harmonics with k of 1, 4, 9 or 16.
        """
        if colors is not None and harmonics is None:
            colors = np.asarray(colors)
            shades = pack(colors / 255 if colors.dtype.kind in "iu" else colors, "colors")
        elif harmonics is not None and colors is None:
            if np.shape(harmonics)[2:] != (3,):
                raise ValueError("`harmonics` must be n × k × 3")
            shades = pack(harmonics, "harmonics")
        else:
            raise TypeError("give either `colors` or `harmonics`")
        built = _native.splats(
            pack(points, "points"),
            pack(scales, "scales"),
            pack(rotations, "rotations"),
            pack(opacities, "opacities"),
            shades,
            are_colors=colors is not None,
        )
        return cls._built(*built)

    def _array(self, name: str) -> Array | None:
        if name not in self._arrays:
            packed = self._data.array(name)
            self._arrays[name] = None if packed is None else unpack(packed)
        return self._arrays[name]

    @property
    def kind(self) -> str:
        """`points`, `mesh`, `tets`, `splats`, `grid`, `lines` or `particles`."""
        return self._data.kind()

    @property
    def points(self) -> Array:
        """n × 3, in the data's own coordinates. A lattice has nx × ny × nz × 3, and particles give their ends."""
        points = self._array("points")
        assert points is not None
        return points

    @property
    def triangles(self) -> Array | None:
        return self._array("triangles")

    @property
    def normals(self) -> Array | None:
        return self._array("normals")

    @property
    def colors(self) -> Array | None:
        """Red, green and blue bytes."""
        return self._array("colors")

    @property
    def line_starts(self) -> Array | None:
        """Each line's first point, and then the number of points."""
        return self._array("line_starts")

    @property
    def tets(self) -> Array | None:
        """The tetrahedra into which a flow's cells were cut, which may have added points."""
        return self._array("tets")

    @property
    def times(self) -> Array | None:
        """Of a flow's frames."""
        return self._array("times")

    @property
    def field_names(self) -> list[str]:
        return self._data.field_names()

    def field(self, name: str) -> Array:
        """A row for each point, triangle or line, in the field's own type. On a lattice it is nx × ny × nz."""
        if name not in self._fields:
            self._fields[name] = unpack(self._data.field(name))
        return self._fields[name]

    def save(self, path: str | os.PathLike[str], **options: object) -> None:
        """Writes the format that the extension names, whole or not at all. It takes the options of `convert`."""
        run(COMMANDS["convert"], {"input": self, "output": path, **options})

    def __len__(self) -> int:
        return self._data.point_count()

    def __repr__(self) -> str:
        return f"<tetrascope.Dataset: {self.kind} of {len(self):,} points, with the fields {self.field_names}>"


Source: TypeAlias = Dataset | str | os.PathLike[str] | ArrayLike


def _file_name(argument: Argument, value: Any, held: list[tuple[str, _native.Data]]) -> str:
    """Data in memory gets a name by which the command finds it in `held`."""
    if is_path(value):
        if argument.name != "output":
            # For Python's own exception, if it is not there.
            os.stat(value)
        return os.fsdecode(value)
    dataset = value if isinstance(value, Dataset) else Dataset.from_arrays(value)
    name = f"<{argument.name} {len(held) + 1}>" if held else f"<{argument.name}>"
    held.append((name, dataset._data))
    return name


def run(command: Command, given: Mapping[str, object]) -> Dataset | Array | dict[str, Any]:
    options: list[str] = []
    inputs: list[str] = []
    held: list[tuple[str, _native.Data]] = []
    for name, values in given.items():
        argument = command.arguments.get(name)
        if argument is None:
            raise TypeError(f"{command.name}() has no option {name!r}")
        if values is None:
            continue
        if argument.type == "flag":
            options += [f"{argument.flag}"] if values else []
            continue
        for value in argument.values(values):
            text = _file_name(argument, value, held) if argument.type == "file" else argument.spell(value)
            if argument.flag:
                options.append(f"{argument.flag}={text}")
            else:
                inputs.append(text)
    try:
        outcome = _native.run([*command.words, *options, "--", *inputs], held)
    except ValueError as error:
        raise ValueError(command.in_python_words(str(error))) from None

    _warn([command.in_python_words(sentence) for sentence in outcome["warnings"]])
    stats: dict[str, Any] = json.loads(outcome["stats"])
    if outcome["data"] is not None:
        return Dataset(outcome["data"], stats)
    return stats if outcome["table"] is None else unpack(outcome["table"])
