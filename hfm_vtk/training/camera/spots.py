"""What is far sharper than the dye: specks, burnt-in text, bubbles, and the edges of shadows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...geometry.poisson import integrated
from ..tuning import camera as tuning
from .reel import blurred, slopes_of


class Spots(NamedTuple):
    marks: np.ndarray  # the pixels that are always left out
    shadow: np.ndarray  # the logarithm of the gain
    fleeting: bool  # whether single pictures have spots of their own


def find_spots(pictures: np.ndarray, fluid: np.ndarray) -> Spots:
    pictures = _filled(pictures, fluid)
    sharpness = np.array([_sharpness(picture) for picture in pictures])
    changes = np.nan_to_num(np.square(pictures - pictures.mean(0)))

    def are_faults(where: np.ndarray) -> bool:
        few = where.mean() < tuning.MOST_SPOTS * fluid.mean()
        return bool(few and (changes * where).sum() < tuning.MOST_SPOT_CHANGE * changes.sum())

    marks = _with_surround((sharpness > tuning.SHARP).mean(0) >= tuning.LASTING)
    marks &= are_faults(marks)
    edges, shadow = _shadows(pictures)
    marks = _closed(marks | edges)
    # The outline of a scale bar encloses nothing that is kept.
    shadow *= np.mean(np.abs(shadow[fluid & ~marks]) > tuning.FAINTEST_SHADOW) > tuning.LEAST_SHADOW**2
    marks |= shadow < np.log(tuning.BLACK_SHADOW)
    fleeting = _with_surround(sharpness > tuning.SHARP * tuning.FLEETING_SHARP) & ~_with_surround(marks)
    return Spots(marks & fluid, np.where(marks, 0, shadow), bool(fleeting.any()) and are_faults(fleeting))


def fleeting_spots(picture: np.ndarray, fluid: np.ndarray) -> np.ndarray:
    """Each reaches as far as it is sharp at all."""
    sharpness = _sharpness(_filled(picture, fluid))
    cores, reach = sharpness > tuning.SHARP * tuning.FLEETING_SHARP, _with_surround(sharpness > tuning.SHARP / 2)
    return _closed(ndimage.binary_propagation(cores, mask=reach)) if cores.any() else cores


def _filled(pictures: np.ndarray, fluid: np.ndarray) -> np.ndarray:
    """What is missing in the fluid was too bright. Beyond it they stay NaN, so nothing is found next to a wall."""
    return np.where(fluid, np.where(np.isnan(pictures), np.nanmax(pictures), pictures), np.nan)


def _sharpness(picture: np.ndarray) -> np.ndarray:
    """The weaker of its two curvatures, which a filament of dye lacks, against what is usual."""
    (xx, _), (xy, yy) = slopes_of(slopes_of(blurred(picture, tuning.SPOT_WIDTH)))
    weaker = np.abs(np.abs(xx + yy) - np.hypot(xx - yy, 2 * xy))
    stronger = np.abs(xx + yy) + np.hypot(xx - yy, 2 * xy)
    some, strong = (own[::2, ::2][np.isfinite(own[::2, ::2])] for own in (weaker, stronger))
    usual = max(np.quantile(some, tuning.USUAL_SHARPNESS), np.quantile(strong, 0.5) / 2) if len(some) else np.inf
    return np.nan_to_num(weaker / (usual + 1e-20))


def _with_surround(where: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(where, 2 * tuning.SURROUND + 1, axes=(-2, -1))


def _closed(where: np.ndarray) -> np.ndarray:
    """With the small holes filled, as those within letters and bubbles are."""
    holes, _ = ndimage.label(~where)
    return where | (np.bincount(holes.ravel()) < tuning.MOST_SPOTS / 4 * where.size)[holes]


def _shadows(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sharp edges that stay where they are while the dye beside them changes, and the gain that they enclose."""
    logarithms = np.log(pictures.clip(0) + tuning.DARKEST / 2 * np.nanquantile(pictures[:, ::4, ::4], 0.99).clip(1e-20))
    slopes = np.nan_to_num(slopes_of(blurred(logarithms, 0.7)))
    low, lasting, high = np.quantile(slopes, [0.25, 0.5, 0.75], axis=1)
    size, usual = np.hypot(*lasting), np.quantile(np.hypot(*slopes)[:, ::3, ::3], 0.9)
    spread = np.nan_to_num(logarithms.std(0))
    lively = ndimage.maximum_filter(spread, 9) > tuning.LIVELY * np.quantile(spread, 0.75)
    cores = (size > tuning.EDGE * usual) & (size > tuning.STILL_EDGE * np.hypot(*(high - low))) & lively
    parts, _ = ndimage.label(_with_surround(cores))
    spans = [max(side.stop - side.start for side in box) for box in ndimage.find_objects(parts)]
    edges = np.r_[False, np.array(spans) > tuning.LEAST_SHADOW * max(size.shape) + 2 * tuning.SURROUND][parts]
    if not edges.any():
        return edges, np.zeros(size.shape, np.float32)
    x, y = lasting * edges
    gain = integrated((x[1:] + x[:-1]) / 2, (y[:, 1:] + y[:, :-1]) / 2)
    return edges, (gain - np.quantile(gain[~edges], 0.75)).astype(np.float32)
