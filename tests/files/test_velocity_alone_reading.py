"""Reading velocities with no dye: what is refused, and how often a step is loaded."""

from functools import partial

import numpy as np
import pytest
import pyvista as pv

import hfm_vtk
from hfm_vtk.data.times import Clock
from hfm_vtk.files import velocities
from hfm_vtk.files.readers import Series, Step
from hfm_vtk.files.velocity_alone import read_velocity_alone


def swirl(time, shift=0):
    mesh = pv.ImageData(dimensions=(9, 9, 1), origin=(shift, 0, 0))
    mesh["velocity"] = np.cross(mesh.points, (0, 0, 1 + time))
    return mesh


@pytest.mark.parametrize("option", ["mask", "background"])
def test_a_picture_as_an_array_is_refused(option):
    with pytest.raises(hfm_vtk.InputError, match="There is no dye"):
        hfm_vtk.read(velocity=swirl(0), steady=True, **{option: np.ones((9, 9))})


@pytest.mark.parametrize(("most", "kept"), [(1000, 3 * 81), (60, 3 * 21)])
def test_each_step_is_loaded_once(monkeypatch, most, kept):
    monkeypatch.setattr(velocities, "MOST_MEASUREMENTS", most)
    loaded = []

    def load(time):
        loaded.append(time)
        return swirl(time, shift=time)

    series = Series([Step("piv", partial(load, time), time) for time in (2, 0, 1)])
    snapshots = read_velocity_alone(series, "piv", None, Clock(dt=0.5), steady=False)
    assert loaded == [2, 0, 1]
    (known,) = snapshots.known
    assert len(known.points) == kept
    assert np.allclose(known.velocity, np.cross(known.points, (0, 0, 1)) * (1 + 2 * known.times[:, None]))
    assert snapshots.region.contains(np.array([[0.5, 4, 0], [9.5, 4, 0]]), 0).all()
