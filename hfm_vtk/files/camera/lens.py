"""How a plane appears in a picture: in perspective, through a lens with radial distortion."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from ...core.errors import InputError
from ...data.missing import blanked
from .counts import Sensor
from .point_pairs import pairs_in_memory, pairs_in_table
from .stills import Still
from .target import pairs_in_picture

# How many of k1, k2 and the distortion's centre may be fitted, and the points that this takes.
_LENS_TERMS = {0: 4, 1: 6, 2: 15, 4: 20}
_FINEST_MISS = 0.02  # pixels; no further term is taken on to do better
_LARGEST_MISS = 1.5, 1e-3  # in pixels, or of the picture's diagonal if that is more
_CHANCE_MISS = 0.02  # of a target's spacing; what a mottled picture offers as a pattern misses by more
_NARROWEST = 0.02  # the points' extent across over their extent along
_FARTHEST = 2  # times the distance of the farthest point; an oblique picture may reach the horizon
_RADII = np.linspace(0, 3, 6001)  # in half diagonals


@dataclass(frozen=True)
class Lens:
    homography: np.ndarray  # from the plane to undistorted pixels, with a last component of 1 amid the points
    centre: np.ndarray  # of the distortion, as (column, row)
    half_diagonal: float
    k1: float = 0.0
    k2: float = 0.0
    deepest: float = np.inf  # the largest last component that is kept
    pixel_size: float = 1.0  # in the plane, amid the points

    def to_pixels(self, plane: np.ndarray) -> np.ndarray:
        """NaN for what is too far away, or where the distortion's polynomial folds back."""
        pixels, radius, depth = self.project(plane)
        return blanked(pixels, (radius > self._unfolded()[-1]) | (depth <= 0) | (depth > self.deepest))

    def project(self, plane: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        ideal, depth = _mapped(self.homography, plane)
        radius = np.linalg.norm(ideal - self.centre, axis=-1) / self.half_diagonal
        return self.centre + (ideal - self.centre) * self._stretch(radius)[..., None], radius, depth

    def to_plane(self, pixels: np.ndarray) -> np.ndarray:
        radii, recorded = self._unfolded(), np.linalg.norm(pixels - self.centre, axis=-1) / self.half_diagonal
        stretch = self._stretch(np.interp(recorded, radii * self._stretch(radii), radii, right=np.nan))
        ideal = self.centre + (pixels - self.centre) / stretch[..., None]
        plane, nearness = _mapped(np.linalg.inv(self.homography), ideal)
        return blanked(plane, nearness < 1 / self.deepest)

    def _stretch(self, radius: np.ndarray) -> np.ndarray:
        return 1 + self.k1 * radius**2 + self.k2 * radius**4

    def _unfolded(self) -> np.ndarray:
        slope = 1 + 3 * self.k1 * _RADII**2 + 5 * self.k2 * _RADII**4
        return _RADII[np.logical_and.accumulate(slope > 0.1)]


def _mapped(homography: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    with np.errstate(divide="ignore", invalid="ignore"):
        return mapped[..., :2] / mapped[..., 2:], mapped[..., 2]


def lens_of(calibration: Still, spacing: float | None, sensor: Sensor) -> Lens:
    label = calibration.label
    pairs = pairs_in_table(calibration.table, label) if calibration.table else pairs_in_memory(calibration.source)
    if pairs is not None and spacing is not None:
        raise InputError(f"{label} has point pairs, which give the scale. Leave out --target-spacing.")
    if pairs is None:
        if spacing is None:
            raise InputError(
                f"{label} is a picture. Give the side of its squares, or the distance between its dots, "
                "with target_spacing= or --target-spacing."
            )
        picture = Sensor(sensor.shape, "grey").unclipped().mean_of(calibration)
        pairs = pairs_in_picture(picture, label) * (1, 1, spacing, spacing)
    _check_points(pairs, sensor.shape, label)
    lens = _fitted(pairs[:, :2], pairs[:, 2:], sensor.shape, label)
    if spacing and np.median(np.abs(lens.to_plane(pairs[:, :2]) - pairs[:, 2:])) > _CHANCE_MISS * spacing:
        raise InputError(f"{label} shows no regular pattern. Give a sharp picture of a flat target, or point pairs.")
    return lens


def _check_points(pairs: np.ndarray, shape: tuple[int, ...], label: str) -> None:
    if not np.isfinite(pairs).all():
        point = np.isfinite(pairs).all(1).argmin() + 1
        raise InputError(f"{label} lacks a number for point {point}. Complete or remove that row.")
    if (count := len(np.unique(pairs[:, 2:], axis=0))) < _LENS_TERMS[0]:
        raise InputError(f"{label} has {count} points. Give at least 4, or 20 and more to undo a lens as well.")
    outside = ((pairs[:, :2] < -1) | (pairs[:, :2] > shape[::-1])).any(1)
    if outside.any():
        column, row = pairs[outside.argmax(), :2]
        raise InputError(
            f"{label} has a point at column {column:g}, row {row:g}, outside the frames of {shape[1]} x {shape[0]}. "
            "Give column, row, x, y, from a picture of the frames' size."
        )
    for points in (pairs[:, :2], pairs[:, 2:]):
        # A line and one point beside it leave the perspective open too.
        rests = [np.delete(points, k, 0) for k in range(len(points))] if len(points) < 100 else [points]
        extents = np.array([np.linalg.svd(rest - rest.mean(0), compute_uv=False) for rest in rests])
        if (extents[:, 1] <= _NARROWEST * extents[:, 0]).any():
            raise InputError(f"{label} has its points on one line, or all but one. Spread them over the picture.")


def _fitted(pixels: np.ndarray, plane: np.ndarray, shape: tuple[int, ...], label: str) -> Lens:
    """OpenCV's calibrateCamera would look for a focal length too, which one picture taken square on does not give."""
    middle, half_diagonal = (np.array(shape[::-1]) - 1) / 2, float(np.hypot(*shape)) / 2
    from_unit = np.array([[half_diagonal, 0, middle[0]], [0, half_diagonal, middle[1]], [0, 0, 1]])
    origin, spread = plane.mean(0), plane.std(0).max()
    to_unit = np.array([[1, 0, -origin[0]], [0, 1, -origin[1]], [0, 0, spread]]) / spread

    def lens_with(unknowns: np.ndarray) -> Lens:
        k1, k2, *shift = np.pad(unknowns, (0, 12 - len(unknowns)))[8:]
        homography = from_unit @ np.append(unknowns[:8], 1).reshape(3, 3) @ to_unit
        return Lens(homography, middle + half_diagonal * np.array(shift), half_diagonal, k1, k2)

    def misses(unknowns: np.ndarray) -> np.ndarray:
        return np.ravel(lens_with(unknowns).project(plane)[0] - pixels)

    def information(unknowns: np.ndarray) -> float:
        """Schwarz's criterion. A term that only fits noise would bend the picture beyond the points."""
        variance = np.square(misses(unknowns)).sum() / max(pixels.size - len(unknowns), 1)
        return float(pixels.size * np.log(variance + _FINEST_MISS**2) + len(unknowns) * np.log(pixels.size))

    mismatch = InputError(f"{label} does not show a plane in perspective. Check which pixel goes with which point.")
    start, _ = cv2.findHomography((plane - origin) / spread, (pixels - middle) / half_diagonal)
    if start is None or not np.isfinite(misses(start.ravel()[:8])).all():
        raise mismatch
    fits = [start.ravel()[:8]]
    for terms in (terms for terms, needed in _LENS_TERMS.items() if len(plane) >= needed):
        fits.append(least_squares(misses, np.pad(fits[-1], (0, 8 + terms - len(fits[-1]))), max_nfev=100).x)
    best = min(fits[1:], key=information)
    _check_misses(misses(best).reshape(-1, 2), len(best), pixels, 2 * half_diagonal, label)
    lens = lens_with(best)
    if np.isnan(lens.to_pixels(plane)).any():
        raise mismatch
    step = 1e-4 * spread
    beside = lens.project(origin + step * np.eye(2))[0] - lens.project(origin[None])[0]
    size = float(f"{step / abs(np.linalg.det(beside)) ** 0.5:.3g}")
    return replace(lens, deepest=_FARTHEST * lens.project(plane)[2].max(), pixel_size=size)


def _check_misses(misses: np.ndarray, unknowns: int, pixels: np.ndarray, diagonal: float, label: str) -> None:
    lengths = np.linalg.norm(misses, axis=1)
    typical = np.sqrt(np.square(lengths).sum() / max(len(lengths) - unknowns / 2, 1))
    if typical > max(_LARGEST_MISS[0], _LARGEST_MISS[1] * diagonal):
        column, row = pixels[lengths.argmax()]
        raise InputError(
            f"{label} fits no camera: its points miss by {typical:.1f} pixels, and most of all the one at column "
            f"{column:.0f}, row {row:.0f}. Correct that point, check that the target is flat, or give more points."
        )
