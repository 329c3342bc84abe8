import os
from collections.abc import Sequence
from typing import TypeAlias, TypedDict

_In: TypeAlias = tuple[bytes, str, tuple[int, ...]]
_Out: TypeAlias = tuple[bytearray, str, list[int]]
_Built: TypeAlias = tuple[Data, list[str]]

VERSION: str

class Error(RuntimeError): ...

class Data:
    def kind(self) -> str: ...
    def point_count(self) -> int: ...
    def array(self, name: str) -> _Out | None: ...
    def field_names(self) -> list[str]: ...
    def field(self, name: str) -> _Out: ...

class _Outcome(TypedDict):
    data: Data | None
    table: _Out | None
    stats: str
    warnings: list[str]

def surface(
    points: _In,
    triangles: _In | None,
    normals: _In | None,
    colors: _In | None,
    fields: Sequence[tuple[str, _In]],
    face_fields: Sequence[tuple[str, _In]],
) -> _Built: ...
def flow(
    points: Sequence[_In],
    cells: _In | None,
    counts: Sequence[int],
    velocity: Sequence[_In],
    times: Sequence[float] | None,
    fields: Sequence[tuple[str, Sequence[_In]]],
) -> _Built: ...
def splats(points: _In, scales: _In, rotations: _In, opacities: _In, harmonics: _In, are_colors: bool) -> _Built: ...
def run(words: Sequence[str], held: Sequence[tuple[str | os.PathLike[str], Data]]) -> _Outcome: ...
def commands() -> str: ...
