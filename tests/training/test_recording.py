"""Each fault of a camera is put into clean frames, and has to come out again."""

from functools import cache

import numpy as np
import pytest
from scipy import ndimage

import hfm_vtk
from hfm_vtk.training.camera.cleaning import cleaned

COUNT, SHAPE = 40, (90, 120)
ROW, COLUMN = np.indices(SHAPE)


@cache
def clean():
    """Smooth dye that drifts and shears, with noise."""
    rng = np.random.default_rng(1)
    pattern = ndimage.gaussian_filter(rng.standard_normal((256, 256)), 8, mode="wrap")
    pattern = 110 + 70 * np.tanh(pattern / pattern.std() / 1.5)
    places = [(ROW + 0.9 * t, COLUMN - t * (1 + 0.4 * np.sin(ROW / 25))) for t in range(COUNT)]
    frames = [ndimage.map_coordinates(pattern, own, mode="grid-wrap") for own in places]
    return np.array(frames) + 0.5 * rng.standard_normal((COUNT, *SHAPE))


def restored(frames, **options):
    with np.errstate(all="ignore"):
        snapshots, words, _ = cleaned(hfm_vtk.read(np.float32(frames), pixel_size=1, dt=1, **options))
    values = np.array([snapshots.samples.on_layout(step) for step in range(len(snapshots))])
    return values.reshape(-1, *SHAPE)[:, ::-1], "; ".join(words), snapshots.times


def streaks(angle, drift=0.0):
    along, across = COLUMN * np.cos(angle) + ROW * np.sin(angle), ROW * np.cos(angle) - COLUMN * np.sin(angle)
    ray, rng = across / (1 + along / 500), np.random.default_rng(2)
    waves = zip(rng.uniform(0.35, 1.1, 14), rng.uniform(0, 7, 14), drift * rng.standard_normal(14))
    return 1 + 0.02 * sum(np.sin(k * ray + phase + pace * np.arange(COUNT)[:, None, None]) for k, phase, pace in waves)


def roughness(frames):
    """Of what they have beyond the clean ones, in time and space."""
    return np.sqrt(sum(np.nanvar(np.diff(frames - clean(), axis=axis)) for axis in range(3)))


def test_clean_frames_are_left_as_they_are():
    snapshots = hfm_vtk.read(np.uint8(clean()), pixel_size=1, dt=1)
    with np.errstate(all="ignore"):
        assert cleaned(snapshots)[:2] == (snapshots, [])


@pytest.mark.parametrize(
    ("gain", "word", "left"),
    [
        (1 + 0.03 * np.random.default_rng(3).standard_normal((COUNT, 1, 1)), "flicker", 0.1),
        (streaks(0.1), "fixed streaks", 0.15),
        (streaks(1.9), "fixed streaks", 0.15),
        (streaks(0.6, drift=0.2), "wandering streaks", 0.35),
    ],
)
def test_uneven_light_is_taken_out_above_a_dark_offset(gain, word, left):
    recorded = 25 + (clean() - 25) * gain
    frames, words, _ = restored(recorded)
    assert word in words
    assert roughness(frames) < left * roughness(recorded)
    assert np.nanstd(frames - clean()) < 2.5 * left * np.std(recorded - clean())


def test_a_shadow_is_lifted_and_its_edges_are_left_out():
    frames, words, _ = restored(clean() * (1 - 0.5 * (np.abs(ROW - 0.2 * COLUMN - 30) < 14)))
    assert "shadows" in words
    assert np.isnan(frames).mean() < 0.17
    assert np.nanstd(frames / clean()) < 0.05


def test_dark_dye_loses_its_flicker_too():
    gain = 1 + 0.03 * np.random.default_rng(3).standard_normal((COUNT, 1, 1))
    frames, words, _ = restored(clean() * gain, dark_dye=True, background=np.full(SHAPE, 250.0))
    assert "flicker" in words
    assert roughness(250 * np.exp(-frames)) < 0.1 * roughness(clean() * gain)


def test_specks_text_and_bubbles_are_left_out_and_little_else():
    frames, rng = clean().copy(), np.random.default_rng(4)
    frames[:, 80:83, 60:100] = 240
    frames[:, 4:12, 4:24] = np.where(
        rng.random((COUNT, 4, 10)).repeat(2, 1).repeat(2, 2) < 0.4, 240, frames[:, 4:12, 4:24]
    )
    frames[:, np.hypot(ROW - 40, COLUMN - 70) < 2] *= 0.5
    for step in range(10, 25):
        frames[step, np.hypot(ROW - 85 + 3 * step, COLUMN - 40) < 2.5] += 90
    found, words, _ = restored(frames)
    assert "3 fixed marks" in words and "bubbles" in words
    assert np.isnan(found[frames != clean()]).all()
    assert np.isnan(found).mean() < 0.14
    assert np.nanmax(np.abs(found - clean())) < 1


def test_blank_frames_and_stalls_are_left_out():
    frames = clean().copy()
    frames[0], frames[17:19], frames[30] = 0, 3, frames[29]
    _, words, times = restored(frames)
    assert "3 blank frames" in words and "1 repeated frame" in words
    assert times.tolist() == [time for time in range(COUNT) if time not in (0, 17, 18, 30)]


def test_frames_that_were_copied_to_raise_the_rate_are_spread_evenly():
    _, words, times = restored(clean()[np.arange(46) * 4 // 5])
    assert "repeated" in words
    np.testing.assert_allclose(np.diff(times), 1.25, rtol=0.01)


def test_dye_that_comes_and_goes_is_no_blank_frame():
    bolus = np.exp(-np.square(np.arange(COUNT) - 20) / 20)[:, None, None] * clean()
    assert len(restored(bolus)[2]) == COUNT
