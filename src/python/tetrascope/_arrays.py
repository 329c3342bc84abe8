"""NumPy arrays to and from the native module, which takes their bytes, the name of their type and their shape."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
Packed: TypeAlias = tuple[bytes, str, Shape]

# For the types that files do not have.
_WIDER = {"bool": "uint8", "float16": "float32"}


def pack(values: ArrayLike, name: str) -> Packed:
    array = np.asanyarray(values)
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.promote_types(array.dtype, np.float32)), np.nan)
    if array.dtype.kind not in "biuf" or array.ndim == 0:
        raise TypeError(f"`{name}` must be an array of real numbers")
    type_name = _WIDER.get(array.dtype.name, array.dtype.name)
    little_endian = np.asarray(array, np.dtype(type_name).newbyteorder("<"))
    return little_endian.tobytes(), type_name, array.shape


def pack_optional(values: ArrayLike | None, name: str) -> Packed | None:
    return None if values is None else pack(values, name)


def pack_named(arrays: Mapping[str, ArrayLike] | None) -> list[tuple[str, Packed]]:
    return [(name, pack(values, name)) for name, values in (arrays or {}).items()]


def as_floats(values: ArrayLike) -> Array:
    array = np.asanyarray(values)
    return array.astype(np.float64) if array.dtype.kind in "iu" else array


def pack_frames(values: ArrayLike, name: str, row_shapes: Sequence[Shape], frames: int) -> list[Packed]:
    """One array, or one for each frame. Its rows have one of `row_shapes`, and each is a number or a vector."""
    array = np.asanyarray(values)
    for frame_shape in [(), (frames,)]:
        for row_shape in row_shapes:
            leading = frame_shape + row_shape
            if array.shape[: len(leading)] == leading and array.ndim <= len(leading) + 1:
                by_frame = array.reshape(math.prod(frame_shape), math.prod(row_shape), -1)
                return [pack(frame, name) for frame in by_frame]
    expected = " or ".join(map(str, row_shapes))
    raise ValueError(f"`{name}` has the shape {array.shape}, but needs {expected} rows, once or for {frames} times")


def unpack(packed: tuple[bytearray, str, list[int]]) -> Array:
    """It is read-only, since writing to it would not change the data that it came from."""
    buffer, type_name, shape = packed
    array = np.frombuffer(buffer, np.dtype(type_name).newbyteorder("<")).reshape(shape)
    array.flags.writeable = False
    return array
