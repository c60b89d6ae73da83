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
from av.video.reformatter import ColorRange

from ....core.errors import InputError
from ....data.times import uneven_at
from .. import Series, damaged
from .picture import check_frame_size, series_of_frames, turned_upright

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
        ticks = _ticks(path, container, stream)
        frames = [partial(decoder.frame, index) for index in range(len(ticks))]
        rounding = 1 if "matroska" in container.format.name else 0  # to milliseconds, whatever the rate
        is_uneven = None not in ticks and uneven_at(ticks, rounding) is not None
        # Even stamps are no more than a rate, which may be that of playback.
        stamps = [float((tick - ticks[0]) * stream.time_base) for tick in ticks] if is_uneven else None
        return series_of_frames(path, frames, rate=float(rate) if rate else None, stamps=stamps)


def _ticks(path: Path, container: Any, stream: Any) -> list[Any]:
    """When each frame is shown, without decoding any. Refuses a file that has fewer than it announces."""
    # An edit list, as a phone writes to trim a film, takes frames out of the index but not out of the count.
    announced = len(stream.index_entries) if "mov" in container.format.name else stream.frames
    packets = [(p.pts, p.dts, p.is_discard, p.is_corrupt) for p in container.demux(stream) if p.size]
    is_avi = container.format.name == "avi"
    # AVI keeps no times of presentation, and counts the frames that a camera dropped.
    ticks = [dts if is_avi else pts for pts, dts, discarded, _ in packets if not discarded]
    there = ticks[-1] - ticks[0] + 1 if is_avi and ticks and None not in ticks else len(packets)
    if not ticks or any(corrupt for *_, corrupt in packets) or there < announced:
        raise damaged(path, f"only {sum(not packet[3] for packet in packets)} of its frames are there in full")
    if len(ticks) < 3 or None in ticks:
        return ticks
    ticks.sort()
    # Matroska counts no frames, but states how long it lasts.
    end = (ticks[-1] + 1.5 * np.diff(ticks).max()) * stream.time_base * av.time_base
    if not stream.frames and len(container.streams) == 1 and (container.duration or 0) > end:
        raise damaged(path, f"it breaks off after {len(ticks)} frames")
    return ticks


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
    """Grey frames keep their counts, unless they say that black is 16 and white 235."""
    bits = frame.format.components[0].bits
    if frame.format.name.startswith("gray"):
        pixels = frame.to_ndarray()
        if frame.color_range == ColorRange.MPEG and pixels.dtype.kind == "u":
            shares = (pixels / np.float32(2 ** (bits - 8)) - 16) / (235 - 16)
            pixels = np.rint(shares.clip(0, 1) * (2**bits - 1)).astype(pixels.dtype)
    else:
        pixels = frame.to_ndarray(format="rgb48le" if bits > 8 else "rgb24")
    return turned_upright(pixels, _orientation(frame))


def _orientation(frame: Any) -> int:
    """The display matrix may mirror a frame as well as turn it."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return ((5, 6), (8, 7))[b < 0][c < 0] if abs(b) > abs(a) else ((1, 2), (4, 3))[d < 0][a < 0]
