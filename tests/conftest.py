import pytest
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots

import hfm_vtk


def short_fit(dimension):
    return hfm_vtk.fit(exact_snapshots(dimension), VISCOSITY, DIFFUSIVITY, steps=300, device="cpu", progress=False)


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
