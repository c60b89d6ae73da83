import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hfm_vtk.core.errors import InputError
from hfm_vtk.geometry.frame import Frame

ROUNDINGS = [lambda x: x, np.float32, np.vectorize(lambda x: float(f"{x:.6g}"))]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 999), st.integers(-6, 6), st.sampled_from([0, 100]), st.sampled_from(ROUNDINGS))
def test_dimension_survives_turning_scaling_and_rounding(seed, power, offset, rounding):
    cube = np.random.default_rng(seed).random((200, 3))

    def placed(sides):
        return rounding((Rotation.random(random_state=seed).apply(cube * sides) + offset) * 10.0**power).astype(float)

    assert Frame.of(placed([1, 1, 0.1])).dimension == 3
    plane = placed([1, 0.5, 0])
    frame = Frame.of(plane)
    assert frame.dimension == 2
    assert frame.holds(plane).all()
    assert not frame.holds(plane + 0.02 * 10.0**power * np.cross(*frame.axes)).any()
    assert np.abs(frame.world(frame.local(plane)) - plane).max() <= frame.half_thickness
    with pytest.raises(InputError, match="a line"):
        Frame.of(placed([1, 0, 0]))


def test_a_thin_channel_far_away_is_a_volume():
    lattice = np.indices((20, 10, 4)).reshape(3, -1).T
    assert Frame.of(lattice * [1e-4, 1e-4, 4e-6] + [2, 3, 5]).dimension == 3


def test_an_upright_plane_has_exact_axes_and_a_slab_holds_its_faces():
    points = np.random.default_rng(0).random((50, 3)) * [1, 0, 1] + [0, 0.3, 0]
    frame = Frame.of(points, half_thickness=0.1)
    assert frame.axes.tolist() == [[1, 0, 0], [0, 0, 1]]
    assert frame.holds(np.array([[0, 0.2, 0], [0, 0.4, 0], [0, 0.5, 0]])).tolist() == [True, True, False]
