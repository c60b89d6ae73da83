"""One NumPy array, which is a camera's frames. It is never unpickled."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np

from .. import Series, as_damage
from ..images.picture import frames_of_array, series_of_frames


def open_series(path: Path) -> Series:
    def frames() -> list[np.ndarray]:
        # Mapped for each read, so that a series may have any number of files.
        with as_damage(path, ValueError, EOFError, SyntaxError, TokenError):
            return frames_of_array(np.lib.format.open_memmap(path, "r"), str(path))

    def frame(index: int) -> np.ndarray:
        return np.array(frames()[index])

    return series_of_frames(path, [partial(frame, index) for index in range(len(frames()))])
