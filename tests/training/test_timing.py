import numpy as np
import pytest
from exact_flows import drifting_vortices, unit_grid
from hypothesis import given, settings
from hypothesis import strategies as st

import hfm_vtk
from hfm_vtk.training.setup.timing import true_times

TIMES, POINTS = np.linspace(0, 1, 21), unit_grid(2, 20)


def times_found(taken, noise=0.0):
    dye = np.array([drifting_vortices(POINTS, time, 2)[0] for time in taken])
    dye += noise * np.random.default_rng(0).standard_normal(dye.shape)
    return true_times(hfm_vtk.Snapshots.from_arrays(TIMES, POINTS, dye))


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.sampled_from([0, -1]), st.sampled_from([-1, 1]), st.floats(0.03, 0.2))
def test_an_end_taken_at_another_time_than_it_says_is_put_right(end, sign, slip):
    taken = TIMES.copy()
    taken[end] += sign * slip * TIMES[1]
    np.testing.assert_allclose(times_found(taken), taken, atol=0.1 * slip * TIMES[1])


@pytest.mark.parametrize("noise", [0, 1e-4, 1e-2, 1])
def test_true_times_stay_as_they_are(noise):
    np.testing.assert_array_equal(times_found(TIMES, noise), TIMES)
