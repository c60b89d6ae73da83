"""Fits that use what else is known: walls, measured velocities, steadiness, a camera, a long record."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista as pv
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, drifting_vortices, exact_snapshots, unit_grid
from torch.utils._python_dispatch import TorchDispatchMode

import hfm_vtk
from hfm_vtk.training.networks.trainer import Trainer
from hfm_vtk.training.runtime import device
from hfm_vtk.training.tuning import networks as tuning

POINTS = unit_grid(2, 30)
X, Y = POINTS[:, 0], POINTS[:, 1]


def error(model, time, velocity):
    found = model.predict(POINTS, time, "velocity")["velocity"][:, :2]
    return np.linalg.norm(found - velocity) / np.linalg.norm(np.broadcast_to(velocity, found.shape))


def fit(snapshots, *fluid, steps=400, **options):
    return hfm_vtk.fit(snapshots, *fluid, steps=steps, progress=False, anyway=True, **options)


def test_a_wall_fixes_the_flow_where_there_is_no_dye():
    # A plain shear, whose dye stays away from the wall at y = 0.
    times = np.linspace(0, 1, 11)
    dye = [np.sin(6 * (X - Y * t)) * np.exp(-(((Y - 0.8) / 0.15) ** 2)) for t in times]
    snapshots, shear = hfm_vtk.Snapshots.from_arrays(times, POINTS, dye), np.c_[Y, 0 * Y]
    assert error(fit(snapshots, 0.1, 0, wall=pv.Line((0, 0, 0), (1, 0, 0), resolution=10)), 0.5, shear) < 0.1


def test_measured_velocities_show_a_swirl_that_the_dye_hides():
    probes = unit_grid(2, 6)
    times = np.repeat(np.linspace(0, 1, 6), len(probes))
    probes = np.tile(probes, (6, 1))
    u, v = drifting_vortices(probes, times, 2)[1].T
    measured = {"t": times, "x": probes[:, 0], "y": probes[:, 1], "u": u, "v": v}
    model, truth = fit(exact_snapshots(2), VISCOSITY, DIFFUSIVITY, velocity=measured), drifting_vortices(POINTS, 0.5, 2)
    assert error(model, 0.5, truth[1]) < 0.05


def test_one_snapshot_of_steady_dye_gives_the_speed_through_the_diffusivity():
    # Plumes in a uniform stream of speed 1.
    diffusivity, waves = 0.03, np.array([4, 7])
    decays = (np.sqrt(1 + 4 * (diffusivity * waves) ** 2) - 1) / (2 * diffusivity)
    dye = sum(np.sin(wave * Y + wave) * np.exp(-decay * X) for wave, decay in zip(waves, decays))
    snapshots = hfm_vtk.Snapshots.from_arrays([0], POINTS, [dye], steady=True)
    model = fit(snapshots, 0.05, diffusivity, steps=1000)
    assert error(model, 0, [1, 0]) < 0.25
    np.testing.assert_equal(model.predict(POINTS, 0), model.predict(POINTS, 123))
    with pytest.raises(hfm_vtk.InputError, match="--diffusivity"):
        fit(snapshots, 0.05)


def drifting_pattern(time):
    x, y = X - time, Y - 0.3 * time
    return 2.5 + np.sin(7 * x) * np.sin(5 * y) + np.sin(4.3 * x + 3.1 * y)


def test_a_cameras_uneven_lighting_does_not_turn_into_velocity():
    times, light = np.linspace(0, 1.5, 21), np.exp(-2 * ((X - 0.3) ** 2 + (Y - 0.6) ** 2))
    snapshots = hfm_vtk.Snapshots.from_arrays(times, POINTS, [50 * light * drifting_pattern(t) for t in times])
    snapshots = replace(snapshots, black_level=0.0)
    assert error(fit(snapshots, 0.01, 0), 0.7, [1, 0.3]) < 0.05


def test_a_long_record_is_one_model_of_several_windows_smooth_in_time(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "LEAST_EFFORT", 3)
    times = np.linspace(0, 12, 241)
    snapshots = hfm_vtk.Snapshots.from_arrays(times, POINTS, [drifting_pattern(t) for t in times])
    fit(snapshots, 0.01, 0, steps=1400).save(tmp_path / "long.hfm")
    model = hfm_vtk.load(tmp_path / "long.hfm")
    assert model.describe()["windows"] == 2
    assert max(error(model, time, [1, 0.3]) for time in times[::8]) < 0.03
    assert model.describe()["warnings"] == []
    for edge in (model.windows[0].span[1], model.windows[1].span[0]):
        before, after = (model.predict(POINTS, edge + step) for step in (-1e-6, 1e-6))
        for name in ("velocity", "pressure", "concentration"):
            np.testing.assert_allclose(before[name], after[name], atol=1e-4)


class HostVisits(TorchDispatchMode):
    """The operations that would make a GPU wait for the host, or the host for it."""

    def __init__(self):
        super().__init__()
        self.seen, self.count = set(), 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tags = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(function.tags)
        masked = function is not torch.ops.aten.index.Tensor or any(
            i is not None and i.dtype == torch.bool for i in args[1]
        )
        if (tags and masked) or (function is torch.ops.aten.lift_fresh.default and args[0].ndim):
            self.seen.add(str(function))
        self.count += 1
        return function(*args, **(kwargs or {}))


def test_steps_never_visit_the_host(monkeypatch):
    take_steps, visits = Trainer.take_steps, HostVisits()

    def watched(trainer, drawn):
        with visits:
            return take_steps(trainer, drawn)

    monkeypatch.setattr(Trainer, "take_steps", watched)
    # The step as a GPU takes it: all in PyTorch, and in this process.
    monkeypatch.setattr(device, "CpuBackend", device.TorchBackend)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    snapshots = exact_snapshots(2)
    snapshots = replace(snapshots, black_level=-2.0)
    fit(snapshots, steps=3, wall=pv.Line((0, 0, 0), (1, 0, 0)), device="cpu")
    assert visits.count > 1000
    assert visits.seen == set()
    with visits:
        float(torch.ones(1))
    assert visits.seen
