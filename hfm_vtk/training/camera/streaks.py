"""Streaks in a light sheet: a gain that is constant along each of its rays, which may fan out."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, optimize

from ..tuning import camera as tuning
from .agreement import agreed
from .flicker import offset_from
from .reel import blurred, slopes_of


class Fan:
    """Rays at this angle in the picture's middle. Each is known by where it passes that, in pixels."""

    def __init__(self, shape: tuple[int, ...], angle: float, spreading: float) -> None:
        x, y = _centred(shape)
        cosine, sine, bend = np.cos(angle), np.sin(angle), np.clip(spreading, -tuning.MOST_FAN, tuning.MOST_FAN)
        along, across = x * cosine + y * sine, y * cosine - x * sine
        bend = bend / np.abs(along).max()
        self.stretch = 1 + bend * along
        ray = across / self.stretch
        self.normal = np.array([-sine - bend * ray * cosine, cosine - bend * ray * sine], np.float32)
        self.place = 2 * (ray - ray.min())  # in bins of half a pixel
        self.bins, self.count, self._along = np.rint(self.place).astype(np.intp), round(self.place.max()) + 1, along

    def across(self, slopes: np.ndarray) -> np.ndarray:
        """Against the ray's number, of slopes (2, ..., *shape)."""
        x, y = self.normal * (self.stretch / np.square(self.normal).sum(0)).astype(np.float32)
        return slopes[0] * x + slopes[1] * y

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(segments, bins), of a picture."""
        if not hasattr(self, "_keys"):
            middles, spreads = (own[self.bins] for own in self._extents())
            segments = ((self._along - middles) / spreads + 0.5) * tuning.SEGMENTS
            self._keys = (segments.astype(int).clip(0, tuning.SEGMENTS - 1) * self.count + self.bins).ravel()
        sums = np.bincount(self._keys, values.ravel(), tuning.SEGMENTS * self.count).reshape(tuning.SEGMENTS, -1)
        return ndimage.convolve1d(sums, [0.25, 0.5, 0.25])

    def _extents(self) -> tuple[np.ndarray, np.ndarray]:
        counts, firsts, squares = (
            ndimage.uniform_filter1d(np.bincount(self.bins.ravel(), self._along.ravel() ** power), 5)
            for power in range(3)
        )
        middles = firsts / counts.clip(1e-9)
        return middles, np.sqrt(12 * (squares / counts.clip(1e-9) - middles**2).clip(1))

    def picture(self, profile: np.ndarray) -> np.ndarray:
        return np.interp(self.place, np.arange(self.count), profile).astype(np.float32)


class Streaks(NamedTuple):
    fan: Fan
    slope: np.ndarray  # (bins,), of the logarithm of the gain that lasts
    offset: float  # the light that they do not change
    wander: bool

    def gain(self, moving: np.ndarray | float = 0) -> np.ndarray:
        """Its logarithm, as a picture."""
        profile = np.cumsum(self.slope + moving) / 2 - (self.slope + moving) / 4
        return self.fan.picture(profile - ndimage.gaussian_filter1d(profile, tuning.WIDEST_STREAK * self.fan.count))

    def evidence(self, picture: np.ndarray) -> np.ndarray:
        """Of how one picture's streaks differ from these, for `wandering`."""
        return _evidence(self.fan, picture[None] - self.offset, self.slope, fine=True)[0][0]


def wandering(streaks: Streaks, evidence: np.ndarray) -> tuple[np.ndarray, float]:
    """The further slopes (frames, bins), and how far the segments agree on them."""
    sums, weights = evidence.transpose(1, 2, 0, 3)
    slopes, share = agreed(sums / (weights + tuning.SHORT_RAY * np.median(weights) + 1e-300), weights)
    waves = 2 * np.pi * np.arange(streaks.fan.count) / streaks.fan.count
    response = 1 - np.exp(-np.square(waves * tuning.WANDERING_WIDTH) / 2)
    return fft.idct(fft.dct(slopes) * response**2 / (response**3 + tuning.LEAST_RESPONSE**3)), share


def find_streaks(pictures: np.ndarray) -> Streaks | None:
    usual, signal = float(np.nanmean(pictures)), np.nan_to_num(pictures)
    fan = _fan_of(pictures)
    slope, offset = np.zeros(fan.count), 0.0

    sums, power = _evidence(fan, pictures, slope, fine=True)[0].sum(0)
    share = agreed(sums / (power + 1e-300), power)[1]
    for _ in range(tuning.ROBUST_ROUNDS if share > tuning.STREAK_AGREEMENT else 0):
        evidence, weights, misses = _evidence(fan, pictures - offset, slope)
        sums, power = evidence.sum(0)
        fixed = agreed(slope + sums / (power + 1e-300), power)[0]
        pattern = fan.picture(fixed)
        columns = np.array([pattern * signal, pattern + 0 * signal, misses + fan.picture(slope) * (signal - offset)])
        slope, offset = fixed, offset_from(np.einsum("itxy,jtxy->ij", columns * weights, columns, dtype=float), usual)
    if not _are_streaks(Streaks(fan, slope, offset, False), 0, share, pictures):
        slope, offset = 0 * slope, 0.0
    streaks = Streaks(fan, slope, offset, False)
    moving, share = wandering(streaks, np.array([streaks.evidence(picture) for picture in pictures]))
    wander = _are_streaks(streaks._replace(slope=0 * slope), moving[len(moving) // 2], share, pictures)
    return streaks._replace(wander=wander) if wander or slope.any() else None


def _are_streaks(streaks: Streaks, moving: np.ndarray | float, share: float, pictures: np.ndarray) -> bool:
    """They are faint beside the dye, and all over the picture."""
    size, steepness = streaks.gain(moving).std(), np.abs(streaks.fan.picture(streaks.slope + moving))
    changes = np.sqrt(np.nanmean(np.nanvar(pictures, axis=0)) / np.nanmean(np.square(pictures)))
    return bool(
        share > tuning.STREAK_AGREEMENT
        and tuning.LEAST_STREAKS < size < tuning.MOST_STREAKS * changes
        and np.sqrt(np.mean(steepness**2)) / size * streaks.fan.count / (4 * np.pi) > tuning.LEAST_STREAK_COUNT
        and np.median(steepness) > tuning.STREAK_SPREAD * np.sqrt(np.mean(steepness**2))
    )


def _evidence(
    fan: Fan, signal: np.ndarray, slope: np.ndarray, fine: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sums (pictures, 2, segments, bins) of a regression for a further slope, with its weights and misses.

    A place counts less the steeper its dye is.
    """
    slopes = _sharp_slopes(signal)
    misses = fan.across(slopes) - fan.picture(slope) * signal
    along = slopes[0] * fan.normal[1] - slopes[1] * fan.normal[0]
    if fine:
        seen = blurred(np.isfinite(misses).astype(np.float32), tuning.WANDERING_WIDTH)
        misses, along = (own - blurred(np.nan_to_num(own), tuning.WANDERING_WIDTH) / seen for own in (misses, along))
    weights = _calm_weights(misses**2 + along**2, signal)
    misses, signal = np.nan_to_num(misses), np.nan_to_num(signal)
    sums = [[fan.sums(own * miss), fan.sums(own * light)] for own, miss, light in zip(weights * signal, misses, signal)]
    return np.array(sums), weights, misses


def _sharp_slopes(signal: np.ndarray) -> np.ndarray:
    """Of fourth order, since a central difference would leave a fifth of a fine streak in."""
    stencil = np.array([1, -8, 0, 8, -1], np.float32) / 12
    return np.array([ndimage.correlate1d(signal, stencil, axis, mode="constant", cval=np.nan) for axis in (-2, -1)])


def _calm_weights(squares: np.ndarray, signal: np.ndarray) -> np.ndarray:
    seen = np.isfinite(squares)
    nearby = ndimage.uniform_filter(np.where(seen, squares, 0), 7, axes=(-2, -1)).clip(0)
    lit = seen & (np.abs(signal) > tuning.DARKEST * np.nanmax(np.abs(signal[..., ::4, ::4]), initial=0))
    return seen / (nearby + (np.quantile(nearby[lit][::7], 0.2) if lit.any() else 0) + 1e-20)


def _centred(shape: tuple[int, ...]) -> np.ndarray:
    return np.indices(shape, np.float32) - (np.array(shape, np.float32)[:, None, None] - 1) / 2


def _fan_of(pictures: np.ndarray) -> Fan:
    """The rays along which the fine slopes add up best, in the mean over time and in a few single pictures."""
    slopes, signal = slopes_of(pictures), np.nan_to_num(pictures)
    weights = _calm_weights(np.square(slopes).sum(0), pictures) * signal
    sums, powers = np.nan_to_num(slopes) * weights, weights * signal
    some = slice(None, None, len(pictures) // 3 + 1)
    fields = np.concatenate(
        [sums.sum(1, keepdims=True) / (powers.sum(0) + 1e-20), sums[:, some] / (powers[some] + 0.1 * powers.mean())], 1
    )
    fields = blurred(fields, 0.8) - blurred(fields, 4)
    sizes = np.hypot(*fields)
    # Strong dye must not outvote faint streaks.
    fields /= sizes + np.median(sizes, axis=(1, 2), keepdims=True) + 1e-20
    fields[:, 0] *= 2
    shape, (x, y) = pictures.shape[1:], _centred(pictures.shape[1:])
    reach = max(shape) / 2

    def disorder(guess: np.ndarray) -> float:
        fan = Fan(shape, *guess)
        bins = fan.bins.ravel() // 2
        counts = np.bincount(bins) + 1e-9
        return -sum(
            float((np.bincount(bins, own.ravel()) ** 2 / counts).sum()) for own in fan.across(fields) / fan.stretch
        )

    # Every slope is square to the line that leads from its place to the sheet's source.
    rows = np.array([*fields, (fields[0] * x + fields[1] * y) / reach]).reshape(3, -1).astype(float)
    trust = np.ones(rows.shape[1])
    for _ in range(2 * tuning.ROBUST_ROUNDS):
        source = np.linalg.eigh((rows * trust) @ rows.T)[1][:, 0]
        trust = 1 / (0.05 + (source @ rows) ** 2 / (np.square(rows[:2]).sum(0) + 1e-9)) ** 2
    start = np.array([np.arctan2(source[1], source[0]), source[2] / np.hypot(*source[:2]).clip(1e-9)])
    options = {
        "initial_simplex": start + np.array([[0, 0], [2, 0], [0, 4]]) / reach,
        "xatol": 0.15 / reach,
        "fatol": np.inf,
        "maxfev": 50,
    }
    return Fan(shape, *optimize.minimize(disorder, start, method="Nelder-Mead", options=options).x)
