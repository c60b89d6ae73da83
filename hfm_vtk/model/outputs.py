"""The one table of output fields, which every front end reads."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import InputError
from ..physics.effects import EFFECTS, FURTHER_FIELDS
from ..physics.transport import TRANSPORT


class Field(NamedTuple):
    name: str
    shape: tuple[int, ...]  # at one point
    meaning: str
    written: bool = False  # in files and ParaView's filters unless the user chooses otherwise


FIELDS = {
    field.name: field
    for field in (
        Field("velocity", (3,), "Velocity, with three components also in 2D", written=True),
        Field("pressure", (), "Pressure over density, with mean 0 over the region at each time", written=True),
        Field("concentration", (), "The fitted concentration", written=True),
        Field("velocity_gradient", (3, 3), "Entry [i, j] is du_i/dx_j"),
        Field("vorticity", (3,), "The curl of the velocity"),
        Field("q_criterion", (), "Half of rotation squared less strain squared; positive in vortex cores"),
        Field("velocity_uncertainty", (), "The expected size of the velocity's error", written=True),
        Field("valid", (), "1 where and when the data determines the flow; elsewhere 0, and the rest NaN", True),
        *(Field(name, (3,) * own.vector, str(own.meaning)) for name, own in FURTHER_FIELDS.items()),
    )
}
WALL_SHEAR = Field("wall_shear_stress", (3,), "The fluid's drag along a wall, per area; on a surface, or a curve in 2D")
WRITTEN = tuple(name for name, field in FIELDS.items() if field.written)


def choose_fields(names: str | Iterable[str] | None, on_wall: bool = False) -> tuple[str, ...]:
    """The checked names, or for None all that there are: FIELDS, and on a wall its shear stress too."""
    offered = (*FIELDS, WALL_SHEAR.name)
    if names is None:
        return offered if on_wall else tuple(FIELDS)
    chosen = tuple(dict.fromkeys([names] if isinstance(names, str) else names))
    for name in chosen:
        if name not in offered:
            raise InputError(f"There is no field {name!r}. Choose fields (--fields) from {', '.join(offered)}.")
    if WALL_SHEAR.name in chosen and not on_wall:
        raise not_a_wall("What is sampled")
    return chosen


def as_written(names: Sequence[str] | None, parameters: Collection[str]) -> Sequence[str] | None:
    """What the user chose. In place of the default, the usual fields of a model with these parameters."""
    if names is not WRITTEN:
        return names
    effects = [effect for effect in EFFECTS if any(own.name in parameters for own in effect.parameters)]
    further = [field.name for effect in effects for field in effect.fields if field.meaning]
    return [name for name in WRITTEN if name != "concentration" or TRANSPORT in effects] + further


def not_a_wall(label: str) -> InputError:
    return InputError(
        f"{label} is not a wall, so it has no {WALL_SHEAR.name}. Give a surface, or a curve in a 2D flow, "
        "as in `predict --mesh WALL` or model.sample(wall, time)."
    )


def _vorticity(gradient: np.ndarray) -> np.ndarray:
    return gradient[:, [2, 0, 1], [1, 2, 0]] - gradient[:, [1, 2, 0], [2, 0, 1]]


def _q_criterion(gradient: np.ndarray) -> np.ndarray:
    return -0.5 * np.einsum("nij,nji->n", gradient, gradient)


FROM_GRADIENT = {"vorticity": _vorticity, "q_criterion": _q_criterion}
