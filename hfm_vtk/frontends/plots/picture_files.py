"""Figures that show in a notebook, and their files: pictures and films."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from ...core.atomic import check_writable, replacing
from ...core.errors import InputError

PICTURES = (".png", ".pdf", ".svg", ".jpg")
ALARM = "#a3200f"
FILMS = (".gif", ".mp4")


class Picture(Figure):
    """A figure that needs no screen and leaves pyplot's state alone."""

    def _repr_png_(self) -> bytes:
        # Notebooks show a plain Figure only once pyplot has been used.
        self.savefig(data := io.BytesIO(), format="png")
        return data.getvalue()

    def pixels(self) -> Image.Image:
        canvas = FigureCanvasAgg(self)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def checked_path(path: str | os.PathLike[str], extensions: Collection[str], inputs: Collection[Path] = ()) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in extensions:
        raise InputError(f"Cannot write {path}. End its name with {' or '.join(extensions)}.")
    check_writable(path, inputs)
    return path


def save_picture(path: Path, figure: Figure) -> None:
    with replacing(path) as scratch:
        figure.savefig(scratch)


def save_film(path: Path, frames: Iterator[Image.Image], fps: float) -> None:
    with replacing(path) as scratch:
        if path.suffix.lower() == ".gif":
            next(frames).save(scratch, save_all=True, append_images=frames, duration=1000 / fps, loop=0)
        else:
            _save_mp4(scratch, frames, fps)


def _save_mp4(path: Path, frames: Iterator[Image.Image], fps: float) -> None:
    import av

    with path.open("wb") as file, av.open(file, "w", format="mp4") as film:
        stream = film.add_stream("h264", rate=Fraction(fps).limit_denominator(1000))
        for number, frame in enumerate(frames):
            # Players want colour at half resolution, which needs even sides.
            even = frame.crop((0, 0, frame.width // 2 * 2, frame.height // 2 * 2))
            if number == 0:
                codec = stream.codec_context
                codec.width, codec.height, codec.pix_fmt = *even.size, "yuv420p"
            film.mux(stream.encode(av.VideoFrame.from_image(even)))
        film.mux(stream.encode())
