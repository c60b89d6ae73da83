import numpy as np
import pytest
import torch
from exact_flows import DIFFUSIVITY, VISCOSITY, exact_snapshots, pools_of
from scipy.spatial.transform import Rotation
from small_fits import as_shipped

import hfm_vtk
from hfm_vtk.synthetic.spectral import solve_flow
from hfm_vtk.training.networks.trainer import Trainer
from hfm_vtk.training.tuning import networks as tuning

STEPS = 550


@pytest.fixture(scope="module")
def flow():
    return solve_flow(2, seed=3, size=64, snapshots=21)


def test_a_short_fit_finds_the_flow_and_its_pressure_in_the_users_units(flow):
    snapshots, fluid, (turn, speed) = described(
        flow, length=1e-3, time=60, shift=4e2, turn=(0.4, -0.7, 1.1), start=1.7e9
    )
    with as_shipped():
        model = hfm_vtk.fit(snapshots, *fluid, steps=STEPS, progress=False)
    found = [model.predict(snapshots[0].points, time, anyway=True) for time in snapshots.times]
    velocity = [turn.inv().apply(fields["velocity"]) / speed for fields in found]
    assert np.linalg.norm(velocity - flow.velocity) < 0.1 * np.linalg.norm(flow.velocity)
    pressure, true = (
        own - own.mean(1, keepdims=True) for own in (np.array([own["pressure"] for own in found]), flow.pressure)
    )
    assert np.linalg.norm(pressure / speed**2 - true) < 0.25 * np.linalg.norm(true)


def described(flow, *, length=1.0, time=1.0, shift=0.0, turn=(0, 0, 0), start=0.0, gain=1.0, dark=0.0):
    """The same flow in other units and coordinates."""
    turn = Rotation.from_rotvec(turn)
    points, times = turn.apply(flow.points) * length + shift, flow.times * time + start
    snapshots = hfm_vtk.Snapshots.from_arrays(times, points, flow.concentration * gain + dark)
    return snapshots, np.array([flow.viscosity, flow.diffusivity]) * length**2 / time, (turn, length / time)


def as_the_networks_see_it(snapshots, fluid, _):
    """How times, radii and values of the samples are spread and related, and the fluid."""
    pools = pools_of(snapshots)
    inputs, _, values = pools.tables[0][0].table
    by_place = [np.corrcoef(own, values[:, 0] ** 2)[0, 1] for own in (inputs[:, 0], np.hypot(*inputs[:, 1:].T))]
    shares = [np.quantile(own, [0, 0.12, 0.5, 0.88, 1]) for own in (inputs[:, 0], np.hypot(*inputs[:, 1:].T), values)]
    return *shares, np.add(by_place, 1), fluid / pools.scales.diffusion


@pytest.mark.parametrize(
    "description",
    [
        {"length": 1e-6, "time": 1e-4},
        {"length": 1e3, "time": 3600},
        {"shift": np.array([4e5, -2e6, 300])},
        {"turn": (0.4, -0.7, 1.1)},
        {"start": 1.7e9},
        {"gain": 4000, "dark": 900},
        {"gain": 1e-10},
    ],
    ids=lambda description: "-".join(description),
)
def test_the_networks_see_the_same_whatever_the_description(flow, description):
    for found, plain in zip(*(as_the_networks_see_it(*described(flow, **own)) for own in (description, {}))):
        # A tilted grid is taken for a cloud, whose edge lies a little further out.
        np.testing.assert_allclose(
            found, plain, rtol=0.12 if "turn" in description else 0.02, atol=0.01 * np.abs(plain).max()
        )


def test_a_fit_of_a_set_time_finishes():
    facts = short_fit(steps=None, seconds=2).describe()
    assert (facts["finished"], facts["done"]) == (True, 1)
    assert facts["expected_error"] > 0


def test_a_fit_with_no_budget_finishes(monkeypatch):
    monkeypatch.setattr(tuning, "DEFAULT_SECONDS", (1.5, 1.5))
    assert short_fit(steps=None).describe()["finished"]


def short_fit(**options):
    return hfm_vtk.fit(
        exact_snapshots(2), VISCOSITY, DIFFUSIVITY, **{"steps": 25, "progress": False, "anyway": True, **options}
    )


def velocity(model):
    return model.predict([[0.3, 0.4, 0]], 0.5)["velocity"]


def test_the_same_steps_and_seed_give_the_same_model():
    model = short_fit(seed=5, device="cpu")
    assert model.describe()["steps"] == 25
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
            trainer.networks["flow"].layers[1].fill_(torch.inf)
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
