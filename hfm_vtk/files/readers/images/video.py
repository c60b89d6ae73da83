"""Video files, decoded in order through PyAV."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from ....core.errors import InputError
from .. import Series, damaged
from .picture import check_frame_size, series_of_frames

# FFmpeg goes by the content, and a playlist under a video's name would lead it to other files or the network.
_LOCAL = {"protocol_whitelist": "file", "format_whitelist": "avi,mov,matroska,asf"}


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        with av.open(f"file:{path}", "r", container_options=_LOCAL) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise damaged(path, "it holds no video")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise damaged(path, error.strerror) from error


def open_series(path: Path) -> Series:
    with _opened(path) as (container, stream):
        check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
        if stream.sample_aspect_ratio not in (None, 0, 1):
            raise InputError(f"The pixels of {path} are not square. Export it with square pixels.")
        rate = stream.average_rate or stream.guessed_rate
        decoder = _Decoder(path)
        frames = [partial(decoder.frame, index) for index in range(_count_frames(path, container, stream))]
        return series_of_frames(path, frames, rate=float(rate) if rate else None)


def _count_frames(path: Path, container: Any, stream: Any) -> int:
    """Without decoding them. Refuses a file that has fewer than it announces, or that skips some."""
    packets = [(p.pts, p.dts, p.is_discard, p.is_corrupt) for p in container.demux(stream) if p.size]
    if not packets or any(corrupt for *_, corrupt in packets) or len(packets) < stream.frames:
        raise damaged(path, f"only {sum(not packet[3] for packet in packets)} of its frames are there in full")
    shown = [(pts, dts) for pts, dts, discarded, _ in packets if not discarded]
    # AVI keeps no times of presentation.
    ticks = [dts if container.format.name == "avi" else pts for pts, dts in shown]
    if len(ticks) > 2 and None not in ticks:
        gaps = np.diff(sorted(ticks))
        usual = np.median(gaps)
        if gaps.max() > 1.5 * usual + (usual < 2):
            raise InputError(
                f"{path} skips a frame after frame {gaps.argmax()}, or its rate varies, so dt would give wrong times. "
                "Cut it to a part with a steady rate."
            )
        # Matroska counts no frames, but states how long it lasts.
        end = (max(ticks) + 1.5 * usual) * stream.time_base * av.time_base
        if not stream.frames and len(container.streams) == 1 and (container.duration or 0) > end:
            raise damaged(path, f"it breaks off after {len(ticks)} frames")
    return len(shown)


class _Decoder:
    """Most frames are stored as changes to earlier ones, so going back means starting again."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: Iterator[Any] | None = None
        self._index, self._latest = -1, None

    def frame(self, index: int) -> np.ndarray:
        if self._frames is None or index < self._index:
            self._frames, self._index = self._decoded(), -1
        if index > self._index:
            self._latest = next(islice(self._frames, index - self._index - 1, None), None)
            self._index = index
        if self._latest is None or self._latest.is_corrupt:
            raise damaged(self._path, f"frame {index} cannot be decoded")
        return _pixels(self._latest)

    def _decoded(self) -> Iterator[Any]:
        with _opened(self._path) as (container, stream):
            # Otherwise the decoder paints over what it cannot read.
            stream.codec_context.options = {"err_detect": "explode+crccheck"}
            yield from container.decode(stream)


def _pixels(frame: Any) -> np.ndarray:
    """Grey frames keep their counts."""
    if frame.format.name.startswith("gray"):
        pixels = frame.to_ndarray()
    else:
        pixels = frame.to_ndarray(format="rgb48le" if frame.format.components[0].bits > 8 else "rgb24")
    return np.rot90(pixels, round(frame.rotation / 90))
