"""Where a fit is kept, so that it is found again and no other model is lost."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ....core.atomic import check_writable, replacing
from ....core.errors import InputError
from ....data.snapshots import Snapshots
from ....model.archive import checkpoint_of
from ....model.model import Model, load
from ..messages import Voice

_MARK = "fingerprint"


def fingerprint(snapshots: Snapshots, settings: Mapping[str, Any]) -> str:
    """Equal for equal data and settings, however the pipeline came by them."""
    digest = hashlib.sha256(json.dumps([settings, snapshots.steady, snapshots.black_level], sort_keys=True).encode())
    known = [array for own in snapshots.known for array in own if array is not None]
    views = [array for view in snapshots.views for array in view]
    for array in (snapshots.times, snapshots.counts, *snapshots.region.to_arrays().values(), *known, *views):
        digest.update(np.ascontiguousarray(array).data)
    points = None
    for snapshot in snapshots:
        if snapshot.points is not points:
            points = snapshot.points
            points_digest = hashlib.sha256(np.ascontiguousarray(points).data).digest()
        digest.update(points_digest)
        digest.update(snapshot.concentration.data)
    return digest.hexdigest()[:32]


class FitStore:
    """The file for one fingerprint: the one that the user chose, or else one in the cache."""

    def __init__(self, chosen: Path | None, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        if chosen is None:
            chosen = _cache_folder() / f"{fingerprint}.hfm"
            with suppress(OSError):  # `check` reports it.
                chosen.parent.mkdir(parents=True, exist_ok=True)
        # The file dialog adds no extension, and File > Open needs one.
        self.path = (chosen if chosen.suffix else chosen.with_name(f"{chosen.name}.hfm")).absolute()
        self._checkpoint = checkpoint_of(self.path)

    def find(self) -> Model | None:
        model = self._held()
        return model if model is not None and _fingerprint_of(model) == self.fingerprint else None

    def progress(self) -> bytes | None:
        """The checkpoint of this fit, if it was stopped."""
        return self._checkpoint.read_bytes() if self._checkpoint.is_file() else None

    def keep_progress(self, progress: bytes | None) -> None:
        if progress is None:
            self._checkpoint.unlink(missing_ok=True)
        else:
            with replacing(self._checkpoint) as scratch:
                scratch.write_bytes(progress)

    def check(self) -> None:
        """Before a long fit: that its result can be kept."""
        check_writable(self.path)
        if self._checkpoint.exists() and not self.path.exists() and self.path.stem != self.fingerprint:
            raise InputError(f"{self._checkpoint} belongs to another fit. Choose another Model File.")
        if self.path.exists() and self.path.stem != self.fingerprint and _fingerprint_of(self._held()) is None:
            raise InputError(
                f"{self.path} was not made by HFM Fit, so it is left as it is. "
                "Choose another Model File, or show that model with HFM Flow."
            )

    def keep(self, model: Model, own: set[str], voice: Voice) -> None:
        """Save the model. It replaces only a fit with one of the filter's `own` fingerprints."""
        if self.path.exists() and _fingerprint_of(self._held()) not in own:
            names = (self.path.with_name(f"{self.path.stem}.old{k}{self.path.suffix}") for k in count(1))
            aside = next(name for name in names if not name.exists())
            try:
                self.path.rename(aside)
            except OSError as error:
                raise InputError(f"Cannot move {self.path}: {error.strerror}. Choose another Model File.") from error
            voice.warn(f"{self.path} held a fit of other data or settings, which is now {aside.name}.")
        model.record[_MARK] = self.fingerprint
        model.save(self.path)

    def _held(self) -> Model | None:
        with suppress(InputError):
            return load(self.path)
        return None


def _fingerprint_of(model: Model | None) -> str | None:
    return None if model is None else model.record.get(_MARK)


def _cache_folder() -> Path:
    chosen = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return (Path(chosen) if chosen else Path.home() / ".cache") / "hfm-vtk"
