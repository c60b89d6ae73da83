import sys
from dataclasses import replace

import numpy as np
import pytest
import small_fits
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots

import hfm_vtk

# Importing Triton crashes a process in which VTK has rendered. PyTorch tries to from torch.optim and dispatch modes.
sys.modules["triton"] = None

# Parallel workers take whole files in this order, so that none is left alone with a long one at the end.
LONGEST = ["trust", "paraview_fit", "grid_fit", "physics", "resume", "paraview_window", "examples", "fit_conditions"]
LONGEST += ["fit", "plugin_install", "grid_course", "model_format", "worker"]


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session", autouse=True)
def small_networks():
    small_fits.use(small_fits.SMALL)


def short_fit(dimension):
    """With a tenth of its uncertainty, so that it is valid everywhere, also once it has been through a file."""
    options = {"steps": 300, "device": "cpu", "progress": False, "anyway": True}
    model = hfm_vtk.fit(exact_snapshots(dimension), VISCOSITY, DIFFUSIVITY, **options)
    model.windows[0].networks["uncertainty"][-1][0, -1] -= np.log(10)
    return replace(model, unchecked=False)


@pytest.fixture(scope="session")
def model_2d():
    return short_fit(2)


@pytest.fixture(scope="session")
def model_3d():
    return short_fit(3)


@pytest.fixture(scope="session")
def model_file(model_2d, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "flow.hfm"
    model_2d.save(path)
    return path
