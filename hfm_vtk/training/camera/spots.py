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
    seen = np.isfinite(weaker[::2, ::2])
    some, strong, light = (own[::2, ::2][seen] for own in (weaker, stronger, picture))
    if not len(some):
        return np.zeros_like(picture)
    # Where most of the picture is blank, it is the dye that says what is usual.
    contrast = np.abs(light - np.median(light))
    dyed = some[contrast >= tuning.DYED * np.quantile(contrast, 0.99)]
    usual = max(
        np.quantile(some, tuning.USUAL_SHARPNESS), np.quantile(dyed, tuning.DYED_SHARPNESS), np.median(strong) / 2
    )
    return np.nan_to_num(weaker / (usual + 1e-20))


def _with_surround(where: np.ndarray, width: int = tuning.SURROUND) -> np.ndarray:
    return ndimage.maximum_filter(where, 2 * width + 1, axes=(-2, -1))


def _closed(where: np.ndarray) -> np.ndarray:
    """With the small holes filled, as those within letters and bubbles are."""
    holes, _ = ndimage.label(~where)
    return where | (np.bincount(holes.ravel()) < tuning.LARGEST_HOLE * where.size)[holes]


def _shadows(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sharp edges that stay where they are while the dye beside them changes, and the gain that they enclose."""
    logarithms = np.log(pictures.clip(0) + tuning.DARKEST / 2 * np.nanquantile(pictures[:, ::4, ::4], 0.99).clip(1e-20))
    slopes = np.nan_to_num(slopes_of(blurred(logarithms, 0.7)))
    sharp = slopes - blurred(slopes, tuning.EDGE_WIDTH)
    low, middle, high = np.quantile(sharp, [0.25, 0.5, 0.75], axis=1)
    size, usual = np.hypot(*middle), np.quantile(np.hypot(*sharp[..., ::3, ::3]), 0.75)
    spread = np.nan_to_num(logarithms.std(0))
    lively = ndimage.maximum_filter(spread, 9) > tuning.LIVELY * np.quantile(spread, 0.75)
    lasting, standing = np.median(slopes, axis=1), size / (np.hypot(*(high - low)) + 1e-20)
    cores = (size > tuning.EDGE * usual) & (standing > tuning.STILL_EDGE) & lively
    cores &= size > tuning.ABRUPT * np.hypot(*lasting)
    parts, _ = ndimage.label(_with_surround(cores))
    spans = [max(side.stop - side.start for side in box) for box in ndimage.find_objects(parts)]
    edges = np.r_[False, np.array(spans) > tuning.LEAST_SHADOW * max(size.shape) + 2 * tuning.SURROUND][parts]
    # An edge goes on through dark dye, where it is fainter.
    faint = (size > tuning.EDGE / 2 * usual) & (standing > tuning.STILL_EDGE / 2)
    faint = _with_surround(faint & ((middle * lasting).sum(0) > 0) & (size > ndimage.maximum_filter(size, 7) / 2), 2)
    edges = ndimage.binary_propagation(edges & faint, mask=faint)
    if not edges.any():
        return edges, np.zeros(size.shape, np.float32)
    # The dye's own mean slope is what those on either side have.
    beside = blurred(np.float32(~edges), tuning.SURROUND) + 1e-6
    x, y = (lasting - blurred(lasting * ~edges, tuning.SURROUND) / beside) * edges
    gain = integrated((x[1:] + x[:-1]) / 2, (y[:, 1:] + y[:, :-1]) / 2)
    return edges, (gain - np.quantile(gain[~edges], 0.75)).astype(np.float32)
