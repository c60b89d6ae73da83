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
from .safekeeping import save_over

if TYPE_CHECKING:
    from ...data.snapshots import Snapshots
    from ...model.model import Model


def fit_to_file(
    snapshots: Snapshots, path: Path, start: Path | None = None, beside: Path | None = None, **keywords: Any
) -> Model:
    """Returns only with a finished model, and under torchrun only in the process that writes.

    `beside` is the output that the user named, if that is not the model's file itself.
    """
    from ...model.archive import checkpoint_of
    from ...training.runtime.distributed import leads
    from ..fitting import FailedFit, UnfinishedFit

    check_writable(path, [*snapshots.sources, *([start] if start else [])])
    _require_a_models_name(path)
    checkpoint, model = checkpoint_of(path), None
    # Who asks to go on, where there is nothing to go on from, has not asked to replace anything.
    replacing_meant = checkpoint.exists() or not keywords.get("resume")
    earlier = checkpoint.with_name(f"{checkpoint.name}.earlier")
    if keywords.get("resume") and not checkpoint.exists():
        model = _already_fitted(path, snapshots, keywords)
        finished = f"{path} is finished already. To train it further, give it as --start."
        click.echo(finished if model else f"There is no checkpoint {checkpoint}, so the fit starts afresh.", err=True)
    elif not keywords.get("resume") and leads():
        _keep_if_further(checkpoint, earlier)
    is_new = model is None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnfinishedFit)
        warnings.simplefilter("ignore", FailedFit)
        model = model or hfm_vtk.fit(snapshots, start=start, checkpoint=checkpoint, **keywords)
    if not leads():
        raise click.exceptions.Exit
    # The checkpoint is a model too, so an earlier finished one need not make room for an unfinished one.
    before = _model_in(path)
    taken = is_new and path.exists() and (before is None or before.record["finished"])
    kept = path if model.record["finished"] or not taken else checkpoint
    if is_new and beside:
        model.record["output"] = beside.name
    if kept == path and taken:
        named = beside is None or (before is not None and before.record.get("output") == beside.name)
        save_over(model, path, replaceable=named and replacing_meant)
    elif kept == path:
        model.save(path)
    if not model.record["finished"]:
        raise click.Abort(f"Interrupted. {kept} holds the unfinished model; the same command with --resume goes on.")
    discard(checkpoint)
    discard(earlier)
    return model


def _require_a_models_name(path: Path) -> None:
    """`fit -o flow.pvd` is a slip for `convert`."""
    from ...files.readers import format_of

    holds_data = path.exists() and path.stat().st_size > 0 and not _model_in(path)
    if format_of(path) and (holds_data or path.suffix.lower() != ".npz"):
        raise InputError(f"{path} is a name for data, and fit writes a model. End it in .hfm, or use convert.")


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
