"""`mesh.hfm` on every PyVista mesh. PyVista imports this module through an entry point, on first use."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import pyvista

from ..model.model import Model
from .given import as_model


@pyvista.register_dataset_accessor("hfm", pyvista.MultiBlock)
@pyvista.register_dataset_accessor("hfm", pyvista.DataSet)
class HFMAccessor:
    def __init__(self, mesh: pyvista.DataSet | pyvista.MultiBlock) -> None:
        self._mesh = mesh

    def sample(
        self,
        model: Model | str | os.PathLike[str],
        time: float,
        fields: str | Iterable[str] | None = None,
        *,
        anyway: bool = False,
    ) -> Any:
        """A copy of the mesh with the fields of a model, or of a model file, as point arrays."""
        return as_model(model).sample(self._mesh, time, fields, anyway=anyway)
