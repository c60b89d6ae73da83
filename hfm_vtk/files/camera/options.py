"""The options that describe a camera, and a series of frames under them."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...data.cloud import Cloud, Column
from ...data.layout import Pixels
from ..readers import Series
from ..readers.images.picture import Picture
from .counts import Sensor, may_have_holes
from .outline import outline_mesh
from .placement import Placement
from .signal import Signal
from .stamps import check_files, with_usable_stamps
from .stills import Still, pictures_in, with_small_stacks_split, without_stills

_POSITIVE = {
    "pixel_size": "the distance between pixels as a positive number",
    "target_spacing": "the side of a square, or the distance between dots, as a positive number",
}


@dataclass(frozen=True)
class Camera:
    """The options of `read` that describe a camera."""

    pixel_size: float | None = None
    channel: str | int | None = None
    background: Any = None
    dark_dye: bool = False
    binning: int | None = None
    mask: Any = None
    saturation: float | None = None
    flat_field: Any = None
    calibration: Any = None
    target_spacing: float | None = None

    def __post_init__(self) -> None:
        for name, meaning in _POSITIVE.items():
            size = getattr(self, name)
            if size is not None and not (isinstance(size, Real) and 0 < float(size) < math.inf):
                raise InputError(f"{name} is {size!r}. Give {meaning}.")
        if self.binning is not None and not (isinstance(self.binning, Integral) and self.binning > 0):
            raise InputError(f"binning is {self.binning!r}. Give the side of a block of pixels, such as 2.")
        if self.saturation is not None and not (isinstance(self.saturation, Real) and self.saturation > 0):
            raise InputError(f"saturation is {self.saturation!r}. Give the count at which pixels clip, or inf.")
        if self.target_spacing is not None and self.calibration is None:
            raise InputError("--target-spacing belongs to a picture of a target. Give that with --calibration.")

    def given(self) -> list[str]:
        """The names of the options that are set. Some may be arrays, which `==` cannot tell from a default."""
        return [field.name for field in fields(self) if getattr(self, field.name) is not field.default]

    def develop(
        self,
        series: Series,
        name: str,
        timed: bool = True,
        as_dye: bool = True,
        evenly: bool = False,
        listed: bool = False,
    ) -> Series:
        """Frames as steps on a grid; any other series as it is.

        `timed` says that no times are needed of it. Unless they are taken `as_dye`, frames may be mostly saturated.
        `evenly` says that a `dt` will time them, and `listed` that each is given its own time.
        """
        if not any(isinstance(step.load, Picture) for step in series.steps):
            if given := self.given():
                option = given[0].replace("_", "-")
                raise InputError(f"{name} has coordinates of its own. Leave out {given[0]}= or --{option}.")
            return series
        frames = pictures_in(series, name)
        if self.mask is None and any(step.load.annotated for step in frames):
            raise InputError(f"{name} has a patient's details written in its frames. Cover them with --mask.")
        background, flat_field = Still(self.background, "background"), Still(self.flat_field, "flat field")
        mask, calibration = Still(self.mask, "mask"), Still(self.calibration, "calibration", may_be_table=True)
        stills = [file for still in (background, flat_field, mask, calibration) for file in still.sources]
        frames, strays = without_stills(with_small_stacks_split(frames), stills, name)
        if as_dye and not listed and (timed or frames[0].load.stamped):
            check_files(frames, evenly)
        frames = with_usable_stamps(frames, evenly)
        self._check_scales(frames[0], name, timed)

        first, depths = frames[0].load.first_layer(), frames[0].load.depths
        if any(step.load.depths != depths for step in frames):
            raise InputError(f"The volumes of {name} differ in their planes. Give the files of one scan.")
        first = first[len(depths) // 2] if depths else first
        sensor = Sensor(first.shape[:2], self.channel, self.saturation)
        hidden = sensor.hidden_by(mask) if mask.is_given else None
        placement = self._placement(sensor, calibration, frames[0].load, frames[0].label)
        signal = Signal(sensor, self.dark_dye, hidden, background, flat_field)
        if as_dye:
            signal.check_exposure(first, frames[0].load.colour, frames[0].label)
        signal.begin_with(first, frames[0].load.colour, frames[0].label)
        (x, y, z), seen = placement.axes, placement.seen(hidden)
        if depths:
            z = np.array(depths) * abs(x[1] - x[0]) / (self.binning or 1)
            seen = None if seen is None else np.tile(seen, len(z))
        grid = Pixels([x, y, z], seen, fixed_extent=not may_have_holes(first))

        def cloud(step: Any) -> Cloud:
            def values(load: Any) -> Any:
                def plane(pixels: np.ndarray) -> np.ndarray:
                    return placement.on_grid(signal.of(pixels, step.load.colour, step.label))

                return np.concatenate([*map(plane, load())]) if depths else plane(load())

            return Cloud(grid, {name: Column(1, partial(values, load)) for name, load in step.load.layers.items()})

        def outline(image: Any) -> Any:
            return outline_mesh(mask if image is None else Still(image, "wall"), sensor, placement)

        steps = [step._replace(load=partial(cloud, step)) for step in frames]
        sources = [*series.sources, *stills]
        if depths:  # What is learned of a camera's light and faults holds for one plane.
            return series._replace(steps=steps, sources=sources)
        return Series(
            steps,
            sources,
            black_level=signal.black_level,
            from_camera=True,
            outline_of=outline,
            left_out=[*series.left_out, *strays],
        )

    def _placement(self, sensor: Sensor, calibration: Still, picture: Picture, label: str) -> Placement:
        if not calibration.is_given:
            size, stated = float(self.pixel_size or 0), picture.spacing or (0, 0)
            spacing, origin = ((size, size), (0.0, 0.0)) if size else (stated, picture.origin)
            return Placement.square_on(sensor.shape, spacing, origin, self.binning or 1, label)
        from .lens import lens_of

        lens = lens_of(calibration, self.target_spacing, sensor)
        return Placement.through(lens, sensor.shape, self.pixel_size, self.binning or 1, label)

    def _check_scales(self, first: Any, name: str, timed: bool) -> None:
        """Either would rescale the velocity, so neither is guessed."""
        needs = []
        if self.pixel_size is None and self.calibration is None and first.load.spacing is None:
            needs.append("the distance between pixels with pixel_size= or --pixel-size (or a --calibration)")
        stated = ""
        if not timed and first.time is None:
            needs.append("the time between frames with dt= or --dt")
            if rate := first.load.rate:
                stated = f" It stores {rate:.6g} frames a second (dt {1 / rate:.6g}), which may be a playback rate."
        if needs:
            raise InputError(f"{name} holds camera frames.{stated} Give {', and '.join(needs)}.")
