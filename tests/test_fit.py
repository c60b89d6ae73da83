import numpy as np
import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots
from scipy.spatial.transform import Rotation

import hfm_vtk
from hfm_vtk.core.spectral import solve_flow
from hfm_vtk.training.trainer import Trainer

STEPS = 500


@pytest.fixture(scope="module")
def flow():
    return solve_flow(2, seed=3, size=64, snapshots=21)


def error_of_fit(flow, *, length=1.0, time=1.0, shift=0.0, turn=(0, 0, 0), start=0.0, gain=1.0, dark=0.0, seed=0):
    """The velocity's relative error when the same flow is described another way."""
    turn = Rotation.from_rotvec(turn)
    points, times = turn.apply(flow.points) * length + shift, flow.times * time + start
    snapshots = hfm_vtk.Snapshots.from_arrays(times, points, flow.concentration * gain + dark)
    fluid = np.array([flow.viscosity, flow.diffusivity]) * length**2 / time
    model = hfm_vtk.fit(snapshots, *fluid, steps=STEPS, seed=seed, progress=False)
    found = [turn.inv().apply(model.predict(points, t, "velocity")["velocity"]) * time / length for t in times]
    return np.linalg.norm(found - flow.velocity) / np.linalg.norm(flow.velocity)


@pytest.fixture(scope="module")
def errors_by_seed(flow):
    return [error_of_fit(flow, seed=seed) for seed in range(3)]


def test_a_short_fit_finds_the_flow(errors_by_seed):
    assert max(errors_by_seed) < 0.15


@pytest.mark.parametrize(
    "description",
    [
        {"length": 1e-6, "time": 1e-4},
        {"length": 1e3, "time": 3600},
        {"shift": np.array([4e5, -2e6, 300])},
        {"turn": (0.4, -0.7, 1.1)},
        {"start": 1.7e9},
        {"gain": 4000, "dark": 900},
        {"gain": -1e-10},
    ],
    ids=lambda description: "-".join(description),
)
def test_the_error_does_not_depend_on_the_description(flow, errors_by_seed, description):
    # Three seeds understate the spread, hence the least width.
    spread = max(np.ptp(errors_by_seed), 0.25 * np.mean(errors_by_seed))
    assert error_of_fit(flow, **description) == pytest.approx(np.mean(errors_by_seed), abs=1.5 * spread)


def short_fit(**options):
    return hfm_vtk.fit(exact_snapshots(2), VISCOSITY, DIFFUSIVITY, **{"steps": 65, "progress": False, **options})


def velocity(model):
    return model.predict([[0.3, 0.4, 0]], 0.5)["velocity"]


def test_the_same_steps_and_seed_give_the_same_model():
    model = short_fit(seed=5, device="cpu")
    assert model.describe()["steps"] == 65
    assert np.array_equal(velocity(model), velocity(short_fit(seed=5, device="cpu")))
    assert not np.array_equal(velocity(model), velocity(short_fit(seed=6, device="cpu")))


def test_a_fit_leaves_pytorch_as_it_found_it():
    threads, random = torch.get_num_threads(), torch.get_rng_state()
    short_fit()
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), random)


def test_a_fit_reports_on_standard_error(capsys):
    short_fit(progress=True)
    printed = capsys.readouterr()
    assert not printed.out
    assert all(words in printed.err for words in ("Reynolds", "Péclet", "left", "Residuals"))


def poison(monkeypatch, rounds):
    run_round, count = Trainer.run_round, iter(range(10**6))

    def poisoned(trainer, *arguments):
        if next(count) in rounds:
            trainer.state()  # which brings the network back from the second process
            trainer.flow.layers[1].fill_(torch.inf)
        run_round(trainer, *arguments)

    monkeypatch.setattr(Trainer, "run_round", poisoned)


def test_a_fit_that_diverges_once_recovers(monkeypatch):
    poison(monkeypatch, [3])
    assert short_fit(steps=300).describe()["misfit"] < 0.1


def test_a_fit_that_keeps_diverging_fails(monkeypatch):
    poison(monkeypatch, range(1000))
    with pytest.raises(hfm_vtk.FitError, match="diverged"):
        short_fit(steps=300)


@pytest.mark.parametrize(
    "options",
    [{"viscosity": 0}, {"viscosity": np.nan}, {"diffusivity": -1}, {"steps": 0}, {"steps": 2.5}, {"seed": -1},
     {"seconds": np.inf}, {"seconds": 1, "steps": 1}, {"device": "tpu"}, {"device": "cuda:99"}],
)  # fmt: skip
def test_bad_settings_are_named(options):
    with pytest.raises(hfm_vtk.InputError, match=f"--{next(iter(options))}"):
        hfm_vtk.fit(exact_snapshots(2), **{"viscosity": 1, "diffusivity": 1, **options})
