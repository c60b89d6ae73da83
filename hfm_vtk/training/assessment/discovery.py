"""Whether the dye is fed or lost, or crosses its plane, from the pattern in transport's residual.

A network's own errors shrink as it learns, and have either sign. These effects leave a residual that does neither.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...geometry.region import Region
from ...physics.operators import residual
from ...physics.parameters import INFER
from ..networks.trainer import Trainer
from ..tuning import checks
from .uncertainty import at_several_times, state_of

WHEN_FOUND = {"sources": True, "decay": INFER, "slice": True, "gamma": INFER}  # what the parameters are then set to


class Look(NamedTuple):
    """At transport's residual, against its terms."""

    steps: int
    peak: float  # of its mean over time
    size: float
    strain: float  # of its multipliers


def discover(
    trainer: Trainer, region: Region, values: dict[str, Any], steps: int, earlier: list[Look]
) -> tuple[list[str], Look]:
    """The parameters that the data asks for, and this look, for later ones. The first finds none."""
    inputs = at_several_times(trainer.pools.places)
    state = state_of(trainer.window(), inputs, trainer.problem, values)
    terms, dye = trainer.problem.terms(state)["transport"].values(), state.concentration
    misses, sizes = residual(terms)[0], residual(term[0] ** 2 for term in terms)
    lasting, local = (own.reshape(checks.JUDGED_TIMES, -1).mean(0) for own in (misses, sizes))
    lasting = np.abs(lasting) * _is_inner(inputs[: len(lasting)], trainer, region)
    places, unit = np.argsort(-lasting)[: checks.PEAK_PLACES], float(sizes.mean()) ** 0.5 + 1e-30
    size, strain = trainer.balance.residuals()["transport"], _strain(trainer, "transport")
    now = Look(steps, float(lasting[places].mean()) / unit, size, strain)
    halfway, before = (_latest(earlier, share * steps) for share in checks.EARLIER_LOOKS)
    if halfway is None or before is None:
        return [], now

    is_fed = (
        now.peak > max(checks.LEAST_PEAK, checks.LASTING_PEAK * halfway.peak)
        and np.mean(lasting[places] / local[places] ** 0.5) > checks.LOCAL_SHARE
    )
    # Where the dye is flat no flow can be blamed. A wrong diffusivity would look like decay, so it has the first say.
    steepness = (dye.grad**2).sum((0, 1))
    table = np.c_[dye.lap[0], np.ones(len(misses)), dye.value[0], misses]
    table /= np.sqrt(steepness / (steepness.mean() + 1e-30) + checks.FLATTEST)[:, None]
    parts = np.linalg.qr(table, mode="r")[:, -1] ** 2
    is_lost = parts[1:3].sum() > checks.DECAY_SHARE * parts.sum()
    known = trainer.problem.parameters
    is_crossed = (
        trainer.problem.dimension == 2
        and now.size > max(checks.LEAST_CROSSING, checks.STALLED * before.size)
        and now.strain > max(checks.LEAST_STRAIN, checks.GROWING_STRAIN * before.strain)
        and _strain(trainer, "continuity") > checks.DIVERGENT * now.strain
        and parts[0] < checks.DECAY_SHARE * parts.sum()
        and not (is_fed or "sources" in known or (is_lost and "decay" not in known))
    )
    found = trainer.device.group.greatest(bool(is_fed), bool(is_lost), bool(is_crossed))
    return [name for name, own in zip(WHEN_FOUND, found) if own and name not in known], now


def _strain(trainer: Trainer, equation: str) -> float:
    """The size of its multipliers, against that of its terms."""
    terms = getattr(trainer.balance.named(trainer.balance.averages.tolist()), f"{equation}_terms")
    return (
        float(trainer.multipliers.values[trainer.loss.equations.index(equation)].square().mean()) / (terms + 1e-30)
    ) ** 0.5


def _latest(looks: list[Look], steps: float) -> Look | None:
    return next((look for look in reversed(looks) if look.steps <= steps), None)


def _is_inner(inputs: np.ndarray, trainer: Trainer, region: Region) -> np.ndarray:
    """Dye that a wall gives off or takes up is no source, and its thin layer is the last thing to be learnt."""
    scales = trainer.pools.scales
    points = inputs[:, 1:] * scales.spreads @ scales.axes + scales.centre
    steps = checks.BESIDE_A_WALL * scales.size * np.r_[scales.axes, -scales.axes]
    return np.all([region.contains(points + step, float(np.mean(trainer.pools.span))) for step in steps], axis=0)
