"""Shapes as compressed bytes, within a budget that keeps model files small."""

from __future__ import annotations

import io
import zlib
from collections.abc import Sequence

import numpy as np

from .cloud import CloudShape
from .cut import CutShape
from .grid import GridShape
from .mesh import MeshShape
from .shape import PlainShape, Shape, checked

BUDGET = 3_000_000  # bytes for all the shapes of a region
_SMALLEST = 600  # bytes; a shape this small is mostly headers, so coarsening it would not help
_LARGEST_UNPACKED = 1 << 28
_KINDS: dict[str, type[PlainShape]] = {"grid": GridShape, "cloud": CloudShape, "mesh": MeshShape}
_PARTS_OF_A_CUT = ("whole", "cut")


def pack(shape: Shape) -> bytes:
    """A run of .npy records: the kind and the arrays' names, then the arrays. Equal shapes give equal bytes."""
    if isinstance(shape, CutShape):
        parts = zip(_PARTS_OF_A_CUT, (shape.whole, shape.cut))
        kind, arrays = "cut", {name: np.frombuffer(pack(part), np.uint8) for name, part in parts}
    else:
        kind, arrays = next((name, shape.to_arrays()) for name, cls in _KINDS.items() if isinstance(shape, cls))
    stream = io.BytesIO()
    for array in np.array([kind, *arrays], "S"), *arrays.values():
        np.lib.format.write_array(stream, np.ascontiguousarray(array), allow_pickle=False)
    return zlib.compress(stream.getvalue())


def unpack(packed: bytes, dimension: int) -> Shape:
    try:
        stream = io.BytesIO(zlib.decompressobj().decompress(packed, _LARGEST_UNPACKED))
        kind, *names = np.lib.format.read_array(stream).astype(str).tolist()
        arrays = {name: np.lib.format.read_array(stream) for name in names}
    except (zlib.error, EOFError, TypeError, MemoryError, RecursionError) as error:
        raise ValueError("a shape of the region is damaged") from error
    if kind == "cut":
        return CutShape(*(unpack(checked(arrays, name, "u", None).tobytes(), dimension) for name in _PARTS_OF_A_CUT))
    return _KINDS[kind].from_arrays(arrays, dimension)


def within_budget(shapes: Sequence[Shape], packed: Sequence[bytes]) -> list[tuple[Shape, bytes]]:
    """The shapes with their bytes. From the smallest up, each is coarsened until it fits its share of what is left."""
    kept = list(zip(shapes, packed))
    left = BUDGET
    for done, k in enumerate(np.argsort([len(data) for data in packed], kind="stable")):
        shape, data = kept[k]
        while len(data) > max(left / (len(kept) - done), _SMALLEST):
            shape = shape.coarser()
            data = pack(shape)
        kept[k] = shape, data
        left -= len(data)
    return kept
