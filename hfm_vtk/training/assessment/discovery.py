"""Whether the dye is fed or lost, from the pattern in transport's residual.

A network's own errors shrink as it learns, and have either sign. These effects leave a residual that does neither.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...physics.operators import residual
from ...physics.parameters import INFER
from ..networks.trainer import Trainer
from ..tuning import checks
from .uncertainty import at_several_times, state_of

WHEN_FOUND = {"sources": True, "decay": INFER}  # what the parameters are then set to


def discover(trainer: Trainer, values: dict[str, Any], earlier_peak: float | None) -> tuple[list[str], float]:
    """The parameters that the data asks for, and the peak to pass on to the next look. The first look finds none."""
    state = state_of(trainer.window(), at_several_times(trainer.pools.places), trainer.problem, values)
    terms, dye = trainer.problem.terms(state)["transport"].values(), state.concentration
    misses, sizes = residual(terms)[0], residual(term[0] ** 2 for term in terms)
    lasting, local = (own.reshape(checks.JUDGED_TIMES, -1).mean(0) for own in (misses, sizes))
    places = np.argsort(-np.abs(lasting))[: checks.PEAK_PLACES]
    peak = float(np.abs(lasting[places]).mean() / (sizes.mean() ** 0.5 + 1e-30))
    is_fed = (
        peak > max(checks.LEAST_PEAK, checks.LASTING_PEAK * (earlier_peak or np.inf))
        and np.mean(np.abs(lasting[places]) / local[places] ** 0.5) > checks.LOCAL_SHARE
    )
    # Where the dye is flat no flow can be blamed. A wrong diffusivity would look like decay, so it has the first say.
    steepness = (dye.grad**2).sum((0, 1))
    table = np.c_[dye.lap[0], np.ones(len(misses)), dye.value[0], misses]
    table /= np.sqrt(steepness / (steepness.mean() + 1e-30) + checks.FLATTEST)[:, None]
    parts = np.linalg.qr(table, mode="r")[:, -1] ** 2
    is_lost = earlier_peak is not None and parts[1:3].sum() > checks.DECAY_SHARE * parts.sum()
    found = trainer.device.group.greatest(bool(is_fed), bool(is_lost))
    return [name for name, own in zip(WHEN_FOUND, found) if own and name not in trainer.problem.parameters], peak
