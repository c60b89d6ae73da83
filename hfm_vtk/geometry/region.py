"""Where and when there is data: the trainer draws residual points from it, and the model is valid in it."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import numpy as np

from ..core.errors import InputError
from .frame import FLOAT32_STEP, Frame
from .pieces import Pieces
from .shapes.shape import CHUNK, Shape, checked, even_points
from .shapes.store import pack, unpack, within_budget

_QUADRATURE_POINTS = 8000


class Region:
    """One shape for each snapshot, which holds until halfway to the next. Equal shapes are kept once.

    A steady region holds at all times, before the first snapshot and after the last too.
    """

    def __init__(
        self, frame: Frame, times: Sequence[float] | np.ndarray, shapes: Sequence[Shape], steady: bool = False
    ) -> None:
        self.frame, self.steady = frame, steady
        self._times = np.array(times, np.float64)
        if not 0 < len(shapes) == len(self._times) or not (np.diff(self._times) > 0).all():
            raise ValueError("a region needs increasing times and one shape for each")
        packed = {shape: pack(shape) for shape in dict.fromkeys(shapes)}
        distinct = {data: shape for shape, data in packed.items()}
        number = {data: k for k, data in enumerate(distinct)}
        self._shapes, self._packed = zip(*within_budget(list(distinct.values()), list(distinct)))
        self._shape_at_step = np.array([number[packed[shape]] for shape in shapes], np.int64)
        # A period is a run of snapshots with one shape.
        changes = np.flatnonzero(np.diff(self._shape_at_step)) + 1
        self._shape_in_period = self._shape_at_step[np.r_[0, changes]]
        halfway = (self._times[changes - 1] + self._times[changes]) / 2
        self._period_edges = np.r_[self._times[0], halfway, self._times[-1]]
        self._quadratures: dict[Shape, np.ndarray] = {}
        self._pieces: dict[Shape, Pieces] = {}

    @property
    def time_span(self) -> tuple[float, float]:
        return float(self._times[0]), float(self._times[-1])

    @cached_property
    def bounds(self) -> np.ndarray:
        """The least and greatest x, y and z over all times, without the margin, as (3, 2)."""
        outlines = (self.frame.world(shape.outline()) for shape in self._shapes)
        ends = np.concatenate([[outline.min(0), outline.max(0)] for outline in outlines])
        return np.column_stack([ends.min(0), ends.max(0)])

    @property
    def moves(self) -> bool:
        return len(self._shapes) > 1

    @property
    def shapes(self) -> list[Shape]:
        """The shape at each snapshot."""
        return [self._shapes[number] for number in self._shape_at_step]

    @property
    def times_of_shapes(self) -> np.ndarray:
        """One time for each distinct shape."""
        return self._times[np.unique(self._shape_at_step, return_index=True)[1]]

    def as_steady(self) -> Region:
        region = copy.copy(self)
        region.steady = True
        return region

    def size(self, time: float) -> float:
        """The side of a square or cube as large as the region."""
        return float(self._shape_at(time).volume() ** (1 / self.frame.dimension))

    def in_words(self) -> str:
        bounds = ", ".join(f"{axis} {low:.7g} to {high:.7g}" for axis, (low, high) in zip("xyz", self.bounds))
        first, last = self.time_span
        return bounds if self.steady else f"{bounds}, time {first:.10g} to {last:.10g}"

    def outside_error(self, label: str) -> InputError:
        return InputError(
            f"{label} lies wholly outside the region of the data ({self.in_words()}). "
            "Give it in the coordinates and units of the data."
        )

    def _shape_at(self, time: float) -> Shape:
        return self._shapes[self._shape_in_period[np.searchsorted(self._period_edges[1:-1], time)]]

    def covers(self, time: float) -> bool:
        """Whether the time is within the span of the data."""
        if self.steady:
            return bool(np.isfinite(time))
        first, last = self.time_span
        # The first and last times must count after a trip through float32 or six digits of text.
        step = np.diff(self._times).min() if last > first else 0.0
        slack = min(50 * FLOAT32_STEP * max(abs(first), abs(last)), 0.01 * step)
        return bool(first - slack <= time <= last + slack)

    def contains(self, points: np.ndarray, time: float, margin: bool = True) -> np.ndarray:
        """Which of the (n, 3) points are in the region, or its margin, at this time."""
        inside = np.zeros(len(points), bool)
        if not self.covers(time):
            return inside
        shape = self._shape_at(time)
        test = shape.contains if margin else shape.in_body
        for start in range(0, len(points), CHUNK):
            chunk = np.asarray(points[start : start + CHUNK], np.float64)
            with np.errstate(invalid="ignore", over="ignore"):
                usable = (np.abs(chunk) @ np.ones(3) < 1e100) & self.frame.holds(chunk)
            inside[start : start + CHUNK][usable] = test(self.frame.local(chunk.compress(usable, 0)))
        return inside

    def draw(
        self, count: int, rng: np.random.Generator, time_span: tuple[float, float] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Random points (count, 3), each with a span of time (count, 2) throughout which it is inside.

        With a time drawn uniformly from each span, they are uniform over space and time. None lies in the margin.
        """
        first, last = np.clip(self.time_span if time_span is None else time_span, *self.time_span)
        edges = self._period_edges.clip(first, last)
        weights = np.diff(edges) * np.array([shape.volume() for shape in self._shapes])[self._shape_in_period]
        if first == last:
            weights[np.searchsorted(self._period_edges[1:-1], first)] = 1
        period = rng.choice(len(weights), count, p=weights / weights.sum())
        number = self._shape_in_period[period]
        order = np.argsort(number, kind="stable")
        local = np.empty((count, self.frame.dimension))
        for shape, rows in zip(self._shapes, np.split(order, np.cumsum(np.bincount(number))[:-1])):
            local[rows] = shape.fill(len(rows), lambda _, n: rng.random((n, self.frame.dimension)))
        return self.frame.world(local), np.column_stack([edges[period], edges[period + 1]])

    def quadrature(self, time: float) -> np.ndarray:
        """Evenly spread points (n, 3), always the same, whose plain mean stands for the mean over the region."""
        shape = self._shape_at(time)
        if shape not in self._quadratures:
            local = shape.fill(_QUADRATURE_POINTS, partial(even_points, dimension=self.frame.dimension))
            self._quadratures[shape] = self.frame.world(local)
        return self._quadratures[shape]

    def pieces(self, time: float) -> Pieces:
        shape = self._shape_at(time)
        if shape not in self._pieces:
            self._pieces[shape] = Pieces(shape, self.frame, self.quadrature(time))
        return self._pieces[shape]

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            "origin": self.frame.origin,
            "axes": self.frame.axes,
            "half_thickness": np.array(self.frame.half_thickness, np.float64),
            "times": self._times,
            "steady": np.array(self.steady),
            "shape_at_step": self._shape_at_step,
            "shape_sizes": np.array([len(data) for data in self._packed], np.int64),
            "shapes": np.frombuffer(b"".join(self._packed), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Region:
        """The region that `to_arrays` stored. Raises ValueError or KeyError on anything else."""
        axes, half_thickness = checked(arrays, "axes", "f", None, 3), float(checked(arrays, "half_thickness", "f"))
        if len(axes) < 2 or not np.allclose(axes @ axes.T, np.eye(len(axes))) or half_thickness < 0:
            raise ValueError("the region's frame is damaged")
        frame = Frame(checked(arrays, "origin", "f", 3), axes, half_thickness)
        sizes = checked(arrays, "shape_sizes", "i", None)
        packed = np.split(checked(arrays, "shapes", "u", int(sizes.sum())), np.cumsum(sizes)[:-1])
        shapes = {k: unpack(data.tobytes(), frame.dimension) for k, data in enumerate(packed)}
        steps, steady = checked(arrays, "shape_at_step", "i", None), bool(checked(arrays, "steady", "b"))
        return cls(frame, checked(arrays, "times", "f", None), [shapes[k] for k in steps.tolist()], steady)
