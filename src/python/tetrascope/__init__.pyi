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

class _Shared(TypedDict, total=False):
    backend: Literal["auto", "cuda", "cpu"] | None
    devices: int | Sequence[int] | None
    threads: int | None
    memory_mb: int | None
    up: _Values | None
    columns: _Values | None
    repeat: int | None

def open(
    *files: Source | Sequence[Source],
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def demo(which: Literal["surface", "flow", "city"], **shared: Unpack[_Shared]) -> Dataset: ...
def info(
    *files: Source | Sequence[Source],
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> dict[str, Any]: ...
def convert(
    input: Source,
    *,
    ascii: bool = ...,
    sh_degree: int | None = ...,
    spz_version: int | None = ...,
    classic_ply: bool = ...,
    levels: int | None = ...,
    output: str | os.PathLike[str],
    **shared: Unpack[_Shared],
) -> Dataset: ...
def neighbors(
    input: Source,
    *,
    k: int | None = ...,
    gabriel: float | None = ...,
    output: str | os.PathLike[str] | None = ...,
    **shared: Unpack[_Shared],
) -> Array: ...
def smooth(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    iterations: int | None = ...,
    lambda_: float | None = ...,
    mu: float | None = ...,
    weights: Literal["uniform", "gaussian"] | None = ...,
    k: int | None = ...,
    gabriel: float | None = ...,
    pin_boundary: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def normals(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    k: int | None = ...,
    viewpoint: _Values | None = ...,
    flip: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def filter(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    crop: _Values | None = ...,
    where: _Values | None = ...,
    voxel: float | None = ...,
    outliers: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def simplify(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    triangles: int | None = ...,
    error: float | None = ...,
    splats: int | None = ...,
    refine: int | None = ...,
    cameras: Source | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def repair(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    fill_holes: int | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def align(
    source: Source,
    target: Source | None = ...,
    *,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    global_: bool = ...,
    pairs: Source | None = ...,
    scale: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def distance(
    source: Source,
    target: Source,
    *,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    signed: bool = ...,
    max: float | None = ...,
    tolerance: float | None = ...,
    to_vertices: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def section(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    plane: _Values,
    every: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def volume(
    input: Source,
    *,
    base: float | None = ...,
    against: Source | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def merge(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def reconstruct(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    depth: int | None = ...,
    cell_size: float | None = ...,
    point_weight: float | None = ...,
    boundary: Literal["closed", "open"] | None = ...,
    trim: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def trace(
    *flow: Source | Sequence[Source],
    release_every: float | None = ...,
    lines: bool = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    seeds: Source | None = ...,
    grid: _Values | None = ...,
    box: _Values | None = ...,
    slice: _Values | None = ...,
    line: _Values | None = ...,
    sphere: _Values | None = ...,
    plane: _Values | None = ...,
    count: int | None = ...,
    start: float | None = ...,
    duration: float | None = ...,
    step: float | None = ...,
    integrator: Literal["euler", "rk4", "rk45"] | None = ...,
    tolerance: float | None = ...,
    residence: _Values | None = ...,
    exits: bool = ...,
    estimate_error: bool = ...,
    precision: Literal["f32", "f64"] | None = ...,
    regroup: Literal["auto", "off", "cell", "blocks"] | None = ...,
    block_size: float | None = ...,
    margin: float | None = ...,
    periodic: bool = ...,
    period: float | None = ...,
    wall: _Values | None = ...,
    outlet: _Values | None = ...,
    wrap: Literal["x", "y", "z"] | Sequence[Literal["x", "y", "z"]] | None = ...,
    no_job_settings: bool = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def ftle(
    *flow: Source | Sequence[Source],
    method: Literal["lattice", "pointwise"] | None = ...,
    both_directions: bool = ...,
    series: int | None = ...,
    every: float | None = ...,
    shard: _Values | None = ...,
    overwrite: bool = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    seeds: Source | None = ...,
    grid: _Values | None = ...,
    box: _Values | None = ...,
    slice: _Values | None = ...,
    line: _Values | None = ...,
    sphere: _Values | None = ...,
    plane: _Values | None = ...,
    count: int | None = ...,
    start: float | None = ...,
    duration: float | None = ...,
    step: float | None = ...,
    integrator: Literal["euler", "rk4", "rk45"] | None = ...,
    tolerance: float | None = ...,
    residence: _Values | None = ...,
    exits: bool = ...,
    estimate_error: bool = ...,
    precision: Literal["f32", "f64"] | None = ...,
    regroup: Literal["auto", "off", "cell", "blocks"] | None = ...,
    block_size: float | None = ...,
    margin: float | None = ...,
    periodic: bool = ...,
    period: float | None = ...,
    wall: _Values | None = ...,
    outlet: _Values | None = ...,
    wrap: Literal["x", "y", "z"] | Sequence[Literal["x", "y", "z"]] | None = ...,
    no_job_settings: bool = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def sample(
    *flow: Source | Sequence[Source],
    time: float | None = ...,
    derive: Literal["vorticity", "q", "lambda2", "divergence", "helicity", "strain_rate"]
    | Sequence[Literal["vorticity", "q", "lambda2", "divergence", "helicity", "strain_rate"]]
    | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    seeds: Source | None = ...,
    grid: _Values | None = ...,
    box: _Values | None = ...,
    slice: _Values | None = ...,
    line: _Values | None = ...,
    sphere: _Values | None = ...,
    plane: _Values | None = ...,
    count: int | None = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def wall(
    *flow: Source | Sequence[Source],
    viscosity: float,
    time: float | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    periodic: bool = ...,
    period: float | None = ...,
    wall: _Values | None = ...,
    outlet: _Values | None = ...,
    wrap: Literal["x", "y", "z"] | Sequence[Literal["x", "y", "z"]] | None = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def flux(
    *flow: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    seeds: Source | None = ...,
    grid: _Values | None = ...,
    box: _Values | None = ...,
    slice: _Values | None = ...,
    line: _Values | None = ...,
    sphere: _Values | None = ...,
    plane: _Values | None = ...,
    count: int | None = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> dict[str, Any]: ...
def contour(
    *input: Source | Sequence[Source],
    level: float,
    field: _Values | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def ridges(
    *input: Source | Sequence[Source],
    min_value: float | None = ...,
    smoothing: int | None = ...,
    field: _Values | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def lod_build(
    input: Source,
    *,
    cameras: Source | None = ...,
    pool_mb: int | None = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def lod_cut(
    input: Source,
    *,
    depth: int | None = ...,
    tau: float | None = ...,
    cameras: Source | None = ...,
    camera: _Values | None = ...,
    incremental: bool = ...,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def prune(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    crop: _Values | None = ...,
    largest: float | None = ...,
    faintest: float | None = ...,
    outliers: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def transform(
    *input: Source | Sequence[Source],
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    rotate: _Values | None = ...,
    scale: float | None = ...,
    pivot: _Values | None = ...,
    translate: _Values | None = ...,
    level: bool = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
def apply(
    *inputs: Source | Sequence[Source],
    operation: _Values,
    output: str | os.PathLike[str] | None = ...,
    ascii: bool = ...,
    velocity: _Values | None = ...,
    velocity_scale: float | None = ...,
    displacement: _Values | None = ...,
    use_frames: _Values | None = ...,
    frame_interval: float | None = ...,
    **shared: Unpack[_Shared],
) -> Dataset: ...
