"""Numbers such as -32768 that stand for no data. The usual ones, such as -9999, are gone since the reading."""

from __future__ import annotations

import numpy as np

from ...data.sampled import Sampled
from ..tuning import camera as tuning


def fill_values(samples: Sampled) -> list[float]:
    """The least and the greatest value, each if it is on a small part of the samples and far beyond all the others."""
    ends = np.array([(record.lowest, record.highest) for record in samples.records])
    extremes = float(ends.min()), float(ends.max())
    holders = [np.flatnonzero((ends == value).any(1)) for value in extremes]
    chosen = [own[np.linspace(0, len(own) - 1, tuning.FILL_STEPS).astype(int)] for own in holders]
    steps = np.unique(np.r_[chosen[0], chosen[1], 0, len(ends) // 2, len(ends) - 1]).tolist()
    others, counts = ends[~np.isin(ends, extremes)].tolist(), np.zeros(2)
    for step in steps:
        values = samples.at(step)[1]
        marked = values == extremes[0], values == extremes[1]
        counts += [np.count_nonzero(own) for own in marked]
        if len(rest := values[~(marked[0] | marked[1])]):
            others += [rest.min(), rest.max()]
    if not others or min(others) == max(others):
        return []
    reach = tuning.FILL_DISTANCE * (max(others) - min(others))
    return [
        value
        for value, count in zip(extremes, counts)
        if not min(others) - reach < value < max(others) + reach
        and count < tuning.MOST_FILLED * samples.counts[steps].sum()
    ]


def without_values(samples: Sampled, fills: list[float]) -> Sampled:
    return samples.mapped(lambda _step, _points, values: np.where(np.isin(values, fills), np.nan, values))
