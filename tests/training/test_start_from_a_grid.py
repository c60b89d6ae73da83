"""A model that was fitted on a grid cannot go on with what only networks have."""

from unittest.mock import Mock

import numpy as np
import pytest

import hfm_vtk
from hfm_vtk.model.mosaic import Mosaic


@pytest.mark.parametrize(
    ("physics", "cause"), [({"forced": True}, "--forced"), ({"drag": "infer"}, "--drag infer")], ids=["effect", "value"]
)
def test_it_is_refused_with_the_cause(physics, cause):
    points, times = np.indices((16, 16, 1)).reshape(3, -1).T / 4, np.arange(4) / 9
    dye = [np.sin(points[:, 0]) * np.cos(points[:, 1] - time) for time in times]
    snapshots = hfm_vtk.Snapshots.from_arrays(times=times, points=points, concentration=dye)
    start = hfm_vtk.Model(snapshots.region, snapshots.times, [Mock(Mosaic)], {"viscosity": 0.1}, {})
    with pytest.raises(hfm_vtk.InputError, match=f"on a grid, and only networks can fit {cause}. Leave out --start"):
        hfm_vtk.fit(snapshots, viscosity=0.1, start=start, steps=1, device="cpu", progress=False, **physics)
