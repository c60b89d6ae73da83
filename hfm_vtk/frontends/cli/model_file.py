"""A fit's model file and its checkpoints, kept so that no command loses an earlier result."""

from __future__ import annotations

import shutil
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hfm_vtk

from ...core.atomic import check_writable, discard, replacing
from ...core.errors import InputError

if TYPE_CHECKING:
    from ...data.snapshots import Snapshots
    from ...model.model import Model


def fit_to_file(snapshots: Snapshots, path: Path, start: Path | None = None, **keywords: Any) -> Model:
    """Returns only with a finished model, and under torchrun only in the process that writes."""
    from ...model.archive import checkpoint_of
    from ...training.runtime.distributed import leads
    from ..fitting import FailedFit, UnfinishedFit

    check_writable(path, [*snapshots.sources, *([start] if start else [])])
    checkpoint, model = checkpoint_of(path), None
    earlier = checkpoint.with_name(f"{checkpoint.name}.earlier")
    if keywords.get("resume") and not checkpoint.exists():
        model = _already_fitted(path, snapshots, keywords)
        finished = f"{path} is finished already. To train it further, give it as --start."
        click.echo(finished if model else f"There is no checkpoint {checkpoint}, so the fit starts afresh.", err=True)
    elif not keywords.get("resume") and leads():
        _keep_if_further(checkpoint, earlier)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnfinishedFit)
        warnings.simplefilter("ignore", FailedFit)
        model = model or hfm_vtk.fit(snapshots, start=start, checkpoint=checkpoint, **keywords)
    if not leads():
        raise click.exceptions.Exit
    # The checkpoint is a model too, so an earlier finished one need not make room for an unfinished one.
    kept = path if model.record["finished"] or not _finished_model(path) else checkpoint
    if kept == path:
        model.save(path)
    if not model.record["finished"]:
        raise click.Abort(f"Interrupted. {kept} holds the unfinished model; the same command with --resume goes on.")
    discard(checkpoint)
    discard(earlier)
    return model


def _keep_if_further(checkpoint: Path, earlier: Path) -> None:
    """So that forgetting --resume, even twice, loses nothing."""
    new, old = (model.record["seconds"] if model else 0 for model in map(_model_in, (checkpoint, earlier)))
    if new > old:
        with replacing(earlier) as scratch:
            shutil.copyfile(checkpoint, scratch)
        click.echo(
            f"Starting afresh. To go on from the {new:.0f} s of an unfinished fit instead, stop this one, "
            f"rename {earlier} to {checkpoint.name}, and add --resume.",
            err=True,
        )


def _model_in(path: Path) -> Model | None:
    try:
        return hfm_vtk.load(path)
    except InputError:
        return None


def _finished_model(path: Path) -> Model | None:
    model = _model_in(path)
    return model if model and model.record["finished"] else None


def _already_fitted(path: Path, snapshots: Snapshots, keywords: dict[str, Any]) -> Model | None:
    """The model that the same command left, if it was killed after its fit. Another fit of this data is kept."""
    from ...training.runtime.checkpoint import data_mark, require_same_settings
    from ...training.settings import Settings

    model = _finished_model(path)
    if not model or model.record["data"] != data_mark(snapshots):
        return None
    settings = Settings.of(**{name: keywords.get(name) for name in Settings().keywords()})
    require_same_settings(model.record, settings.keywords(), f"There is no checkpoint, and the finished model {path}")
    return model.with_pressure(keywords["density"], keywords["pressure_reference"])
