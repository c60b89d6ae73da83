"""A checkpoint is a model file, of the best flow so far, that also holds all that the fit needs to go on."""

from __future__ import annotations

import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import InputError
from ...data.snapshots import Snapshots
from ...model.archive import nest, open_archive, reporting_damage, within, write_archive
from ...model.model import Model
from ...model.window import Window
from ..assessment.outcome import Outcome
from ..setup.plan import Role, Stage
from ..setup.sizing import Size


@dataclass
class Journal:
    """How far a fit has come."""

    outcomes: list[Outcome] = field(default_factory=list)
    under_way: bool = False  # whether the last outcome is of a stage that has not ended
    state: dict[str, np.ndarray] = field(default_factory=dict)  # the trainer's, in that stage
    fitted: dict[str, np.ndarray] = field(default_factory=dict)  # and at the end of the last window's fit
    seconds: float = 0.0


class Checkpoint(NamedTuple):
    path: Path
    model: Model
    header: dict[str, Any]
    arrays: dict[str, np.ndarray]


def data_mark(snapshots: Snapshots) -> str:
    """Tells data sets apart without reading all of one again: its statistics cover every sample."""
    arrays = [
        snapshots.times,
        snapshots.counts,
        *(part for known in snapshots.known for part in known if part is not None),
        *(view.frames for view in snapshots.views),
    ]
    for step in (0, len(snapshots) // 2, -1):
        arrays += snapshots[step][1:]
    # Rounded, because another machine may add the samples up in another order.
    described = snapshots.describe()
    text = f"{described['concentration_mean']:.9g} {described['concentration_std']:.9g} {snapshots.steady}"
    mark = zlib.crc32(text.encode())
    for array in arrays:
        mark = zlib.crc32(b"" if array is None else np.ascontiguousarray(array, np.float32).data, mark)
    return f"{mark:08x}"


def write_checkpoint(path: Path, model: Model, journal: Journal, stages: list[Stage]) -> None:
    header, arrays = model.to_archive()
    for k, outcome in enumerate(journal.outcomes):
        for j, window in enumerate([outcome.window, *outcome.trail]):
            arrays.update(nest(f"journal/{k}/{j}", window.to_arrays()))
    arrays.update(nest("state", journal.state) | nest("fitted", journal.fitted))
    header["journal"] = {
        "outcomes": [[part.facts, len(part.trail)] for part in journal.outcomes],
        "stages": [[stage.snapshots.start, stage.snapshots.stop, asdict(stage.size)] for stage in stages],
    }
    write_archive(path, header, arrays)


def read_checkpoint(path: Path, identity: dict[str, Any]) -> Checkpoint:
    """Refuses one that is not of the fit that `identity` describes."""
    with open_archive(path) as (header, arrays):
        if header["record"]["data"] != identity["data"]:
            raise InputError(f"The checkpoint {path} is of other data. Give that data, or leave out --resume.")
        require_same_settings(header["record"], identity["settings"], f"The checkpoint {path}")
        return Checkpoint(path, Model.from_archive(header, arrays), header, arrays)


def journal_of(checkpoint: Checkpoint, stages: list[Stage]) -> tuple[Journal, list[Stage]]:
    """The journal of a fit of networks, if it is of these stages; and the stages as it began them."""
    path, model, header, arrays = checkpoint
    with reporting_damage(path):
        begun = [
            (range(first, stop), Size.from_json(size)) for first, stop, size in header["journal"].get("stages", [])
        ]
        if [steps for steps, _ in begun] != [stage.snapshots for stage in stages]:
            raise other_plan(path)
        if not _same_start(stages, [size for _, size in begun]):
            raise InputError(f"The checkpoint {path} is of another --start. Give the same, or leave out --resume.")
        outcomes = []
        for k, (facts, noted) in enumerate(header["journal"]["outcomes"]):
            window, *trail = (Window.from_arrays(within(f"journal/{k}/{j}", arrays)) for j in range(1 + noted))
            outcomes.append(Outcome(window, facts, trail))
        state, fitted = within("state", arrays), within("fitted", arrays)
        # Earlier formats have another loss and optimiser's state, so such a fit goes on from its networks alone.
        states = (state, fitted) if header["version"] >= 4 else ({}, {})
        journal = Journal(outcomes, bool(state), *states, model.record["seconds"])
        return journal, [stage._replace(size=size) for stage, (_, size) in zip(stages, begun)]


def other_plan(path: Path) -> InputError:
    return InputError(
        f"The checkpoint {path} divides the data otherwise, as another device or version does. "
        "Copy it, and give the copy as --start in place of --resume."
    )


def _same_start(stages: list[Stage], sizes: list[Size]) -> bool:
    """Networks, batches and rates may be of any size, but for the networks of a --start model."""
    # Only a fit from a --start model is as gentle as its last probe.
    probe = next(size for stage, size in zip(stages, sizes) if stage.role is Role.PERTURBED)
    if (sizes[0].rate == probe.rate) != bool(stages[0].start):
        return False
    return all((own.size.dye, own.size.flow) == (size.dye, size.flow) for own, size in zip(stages, sizes) if own.start)


def require_same_settings(record: dict[str, Any], settings: dict[str, Any], label: str) -> None:
    for name in settings:
        earlier = record["settings"].get(name)
        if name != "device" and settings[name] != earlier:
            raise InputError(
                f"{label} has other settings: {_as_option(name, earlier)}. "
                "Give the same ones, or leave out --resume; --start trains a model further."
            )


def _as_option(name: str, value: Any) -> str:
    option = "--" + name.replace("_", "-")
    text = ",".join(map(str, value)) if isinstance(value, list) else value
    return f"no {option}" if value is None else option if value is True else f"{option} {text}"
