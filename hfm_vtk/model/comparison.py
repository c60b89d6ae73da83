"""A model's errors against a flow that is known from a simulation or a measurement."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import InputError, UntrustedModel

if TYPE_CHECKING:
    from ..data.reference import Reference
    from .model import Model

# Their level is arbitrary, or says nothing of the pattern, so each time and piece loses its mean on both sides.
CENTRED = ("pressure", "concentration")


@dataclass(frozen=True)
class Comparison:
    errors: dict[str, float]  # relative L2 errors; a field that is zero throughout the reference has none
    times: int  # how many of the reference's times had points in the model's region
    coverage: float  # the share of the reference's points, over those times, at which the flow is valid

    def summary(self) -> str:
        lines = [f"{name + ' error':<21}{error:.2%}" for name, error in self.errors.items()]
        extent = f"{self.times} time{'s' * (self.times > 1)} and {self.coverage:.1%} of the reference's points"
        return "\n".join([*lines, f"{'compared at':<21}{extent}"])


def compare(model: Model, references: Iterable[Reference], label: str = "The reference") -> Comparison:
    """The L2 norm of each field's error over the reference's own, wherever both have a value."""
    squares: dict[str, np.ndarray] = {}
    times = set()
    covered, offered, reached = 0, 0, False
    for reference in references:
        found = model.predict(reference.points, reference.time, [*reference.fields, "valid"])
        inside = model.region.contains(reference.points, reference.time)
        reached |= bool(inside.any())
        answered = inside if model.unchecked else found["valid"]
        if not answered.any():
            continue
        times.add(reference.time)
        covered += int(np.count_nonzero(answered))
        offered += len(reference.points)
        for name, true in reference.fields.items():
            for weights in _by_piece(model, reference, answered > 0) if name in CENTRED else [reference.weights]:
                squares[name] = squares.get(name, 0) + _squares(found[name], true, weights, name in CENTRED)
    if reached and not times:
        raise UntrustedModel(f"{label} lies only where the flow is not valid. --anyway compares it regardless.")
    if not times:
        raise model.region.outside_error(label)
    errors = {name: float(np.sqrt(error / norm)) for name, (error, norm) in squares.items() if norm > 0}
    if not errors:
        raise InputError(f"{label} has only zero or NaN fields in the model's region. Choose other arrays or times.")
    return Comparison(errors, len(times), covered / offered)


def _by_piece(model: Model, reference: Reference, valid: np.ndarray) -> list[np.ndarray]:
    """For each piece of the region, the weights of its own points."""
    pieces, piece = model.region.pieces(reference.time), np.zeros(len(valid), int)
    piece[valid] = pieces.at(reference.points[valid])
    return [reference.weights * (piece == number) for number in range(pieces.count)]


def _squares(found: np.ndarray, true: np.ndarray, weights: np.ndarray, centred: bool) -> np.ndarray:
    """The weighted sums of squares of the error and of the truth. NaN on either side leaves a value out."""
    pair = np.array([found - true, true], float).reshape(2, len(weights), -1)
    known = np.isfinite(pair).all(0) & (weights[:, None] > 0)
    pair, weights = pair[:, known], np.broadcast_to(weights[:, None], known.shape)[known]
    if centred and known.any():
        # Taking one value off first makes a uniform field exactly zero, whatever the rounding of its mean.
        pair = pair - pair[:, :1]
        pair -= np.average(pair, 1, weights)[:, None]
    return pair**2 @ weights
