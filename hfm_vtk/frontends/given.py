"""A model as users pass it: the object, or its file."""

from __future__ import annotations

import os

from ..core.errors import InputError
from ..model.model import Model, load


def as_model(model: Model | str | os.PathLike[str]) -> Model:
    if isinstance(model, (str, os.PathLike)):
        return load(model)
    if not isinstance(model, Model):
        raise InputError(f"A {type(model).__name__} is not a model. Give what hfm_vtk.fit returned, or a .hfm file.")
    return model
