"""The rules for times, array names and memory, which need no files."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hfm_vtk import InputError, Snapshots
from hfm_vtk.data import store
from hfm_vtk.data.layout import Layout, Samples
from hfm_vtk.data.names import choose_array
from hfm_vtk.data.sampled import Sampled

POINTS = np.random.default_rng(0).random((60, 2))


def values(time):
    return POINTS[:, 0] + time


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(-5, 5), min_size=2).filter(lambda times: len(set(times)) > 1))
def test_steps_are_sorted_and_repeats_dropped(times):
    snapshots = Snapshots.from_arrays(times, POINTS, [values(time) for time in times])
    assert snapshots.times.tolist() == sorted(set(times))
    for snapshot in snapshots:
        assert np.array_equal(snapshot.concentration, values(snapshot.time))
        assert snapshot.points is snapshots[0].points


def test_description_covers_the_finite_samples():
    data = np.array([values(time) for time in range(4)])
    data[1, :7], data[2] = np.nan, np.nan
    found = json.loads(json.dumps(Snapshots.from_arrays(range(4), [POINTS] * 4, data).describe()))
    assert (found["snapshots"], found["samples"], found["time_step_range"]) == (3, 173, [1, 2])
    assert found["concentration_mean"] == pytest.approx(np.nanmean(data))
    assert found["concentration_std"] == pytest.approx(np.nanstd(data))
    assert found["plane"]["normal"] == [0, 0, 1]


@pytest.mark.parametrize(
    ("times", "points", "data", "words"),
    [
        ([0], POINTS, [values(0)], "at least two"),
        ([0, 1], POINTS, np.ones((2, 60)), "constant"),
        ([0, 1], POINTS, np.full((2, 60), np.nan), "NaN"),
        ([0, 1, 1], POINTS, [values(0), values(1), values(2)], "same time"),
        ([0, 1], POINTS[:, [0, 0]], [values(0), values(1)], "a line"),
        ([0, 1], POINTS[:50], [values(0), values(1)], "50 points"),
        ([0, 1, 2], POINTS, [values(0), values(1)], "3 times"),
        ([0, 1], POINTS * [1, np.nan], [values(0), values(1)], "coordinates"),
    ],
)
def test_useless_data_is_refused(times, points, data, words):
    with pytest.raises(InputError, match=words):
        Snapshots.from_arrays(times, points, data)


@pytest.mark.parametrize(("room", "loads"), [(2**20, 10), (60 * 8 * (3 + 4), 16)])
def test_only_steps_beyond_the_cache_are_read_again(monkeypatch, room, loads):
    monkeypatch.setattr(store, "CACHE_BYTES", room)
    layout, asked = Layout(np.pad(POINTS, ((0, 0), (0, 1)))), []

    def sample(step):
        asked.append(step)
        return Samples(layout, values(step), step)

    for snapshot in Snapshots(Sampled.of(sample, list("0123456789"), "the data")):
        assert np.array_equal(snapshot.concentration, values(snapshot.time))
        assert snapshot.points is layout.points
    assert len(asked) == loads


@pytest.mark.parametrize(("count", "loads"), [(7, 10), (20, 10), (21, 16)])
def test_a_fits_draw_is_not_read_again_and_does_not_depend_on_the_cache(monkeypatch, count, loads):
    monkeypatch.setattr(store, "MOST_SAMPLES", 200)
    layout, asked = Layout(np.pad(POINTS, ((0, 0), (0, 1)))), []

    def sample(step):
        asked.append(step)
        return Samples(layout, POINTS[:, 0] + step, step)

    def draws():
        snapshots = Snapshots(Sampled.of(sample, list("0123456789"), "the data"))
        return [snapshots.samples.draw(step, count) for step in range(10)]

    cached = draws()
    asked.clear()
    monkeypatch.setattr(store, "CACHE_BYTES", 60 * 8 * (3 + 4))
    np.testing.assert_equal(draws(), cached)
    assert len(asked) == loads
    for step, (points, dye) in enumerate(cached):
        assert len(np.unique(points, axis=0)) == count
        np.testing.assert_array_equal(dye, points[:, 0] + step)


@pytest.mark.parametrize(
    ("components", "wanted", "chosen"),
    [
        ({"U": 3, "ink": 1, "vtkGhostType": 1, "U:0": 1, "x (m)": 1, "cellID": 1}, None, "ink"),
        ({"p": 1, "Dye [mg/L]": 1}, None, "Dye [mg/L]"),
        ({"c": 1, "T": 1}, "T", "T"),
        ({"c": 1, "Smoke (ppm)": 1}, "smoke", "Smoke (ppm)"),
    ],
)
def test_array_choice(components, wanted, chosen):
    assert choose_array(components, wanted, "file") == chosen


@pytest.mark.parametrize(("wanted", "words"), [(None, "Cannot tell"), ("ink", "no array 'ink'"), ("U", "vector")])
def test_unclear_array_lists_the_candidates(wanted, words):
    with pytest.raises(InputError, match=f"{words}.*'c', 'T'"):
        choose_array({"c": 1, "T": 1, "U": 3}, wanted, "file")
