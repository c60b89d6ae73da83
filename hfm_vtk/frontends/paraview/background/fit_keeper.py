"""The fit that belongs to a filter's present data and settings: found again, under way, done or failed."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....core.errors import HFMError
from ....data.snapshots import Snapshots
from ....model.model import Model
from ..messages import Voice
from .fit_store import FitStore, fingerprint
from .training import Training


class FitKeeper:
    def __init__(self, voice: Voice) -> None:
        self.model: Model | None = None
        self.error: HFMError | None = None
        self.training: Training | None = None
        self.store: FitStore | None = None
        self.has_trained = False
        self._voice = voice
        self._own: set[str] = set()  # the fingerprints that this filter has had
        self._homes: dict[str, FitStore] = {}  # where the fit of each was last found or kept

    def want(
        self, snapshots: Snapshots, settings: Mapping[str, Any], file: Path | None, watched: bool, pressed: str | None
    ) -> None:
        """Have the fit of these data and settings. Unless a button was `pressed`, an earlier one will do."""
        store = FitStore(file, fingerprint(snapshots, settings))
        if pressed == "again" or self.store is None or self.store.fingerprint != store.fingerprint:
            self.drop()
        self.store, self.error = store, None
        self._own.add(store.fingerprint)
        found = None if pressed == "again" or self.training is not None else store.find()
        if found is not None:
            self._homes[store.fingerprint] = store
        if found is not None and pressed is None:
            if self.model is None:
                self._voice.say(f"Found this fit in {store.path}\n{found.summary()}")
            self.model = found
            return
        store.check()
        if self.training is not None:
            return
        if found is None and self.model is None and pressed != "again" and store.fingerprint in self._homes:
            self.model = self._homes[store.fingerprint].find()  # A Fit Again that came to nothing has dropped it.
        if found is None and self.model is not None:
            self._keep(self.model)  # Only the file is new.
            return
        self._voice.say(f"Fitting {snapshots.array!r}: {len(snapshots)} snapshots, {snapshots.counts.sum():,} samples")
        progress = None if found is None else store.progress()
        start = {"start": store.path} if found is not None and progress is None else {}
        self.model, self.has_trained = found, True
        self.training = Training(snapshots, {**settings, **start}, self._voice, watched, progress)

    def poll(self) -> bool:
        """Whether there is something new to show."""
        if (training := self.training) is None:
            return False
        try:
            if changed := training.poll():
                self.model = training.model
            if training.ended and self.model is not None:
                self.training = None
                self._keep(self.model, training.progress)
        except HFMError as error:
            self.fail(error)
            return True
        return changed

    def fail(self, error: HFMError) -> None:
        """Report it. A finished fit stays in hand, for when the mistake is mended."""
        if self.training is not None:
            self.drop()
        self.error = error
        self._voice.complain(error)

    def drop(self) -> None:
        if self.training is not None:
            self.training.close()
        self.model = self.training = self.store = None

    def _keep(self, model: Model, progress: bytes | None = None) -> None:
        if self.store is None:
            return
        earlier = None if model.record["finished"] else self.store.find()
        if earlier is not None and earlier.record["misfit"] < model.record["misfit"]:
            self.model = earlier
            self._voice.say(f"The earlier fit was better, and stays in {self.store.path}")
        else:
            self.store.keep(model, self._own, self._voice)
            self.store.keep_progress(progress)
            self._homes[self.store.fingerprint] = self.store
            self._voice.say(f"The model is {self.store.path}")
