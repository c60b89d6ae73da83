"""A fit says how far it can be trusted, and refuses data that cannot tell."""

import numpy as np
import pytest
from exact_flows import pools_of, unit_grid
from small_fits import as_shipped

import hfm_vtk
from hfm_vtk.synthetic.spectral import solve_flow
from hfm_vtk.training.tuning import checks

TIMES, POINTS = np.linspace(0, 1, 11), unit_grid(2, 30)
X, Y = POINTS[:, 0], POINTS[:, 1]


@pytest.fixture(scope="module")
def flow():
    return solve_flow(2, seed=5, size=64, snapshots=21)


def fit(flow, concentration=None, steps=1000, **fluid):
    dye = flow.concentration if concentration is None else concentration
    fluid = {"viscosity": flow.viscosity, "diffusivity": flow.diffusivity, **fluid}
    return hfm_vtk.fit(
        hfm_vtk.Snapshots.from_arrays(flow.times, flow.points, dye), steps=steps, progress=False, anyway=True, **fluid
    )


def errors_and_uncertainties(model, flow):
    found = [model.predict(flow.points, time, ["velocity", "velocity_uncertainty"]) for time in flow.times]
    errors = np.linalg.norm([fields["velocity"] for fields in found] - flow.velocity, axis=-1)
    return errors, np.array([fields["velocity_uncertainty"] for fields in found])


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def clean(flow):
    """In a much shorter fit, the flow is still settling everywhere, and the error's place is lost."""
    with as_shipped(checks):
        return fit(flow, viscosity=None, diffusivity=None, steps=2000)


def test_the_uncertainty_has_the_size_and_the_place_of_the_error(flow, clean):
    model = clean
    errors, uncertainties = errors_and_uncertainties(model, flow)
    assert 0.5 < rms(uncertainties) / rms(errors) < 2
    doubtful = uncertainties > np.quantile(uncertainties, 0.75)
    assert rms(errors[doubtful]) > 1.3 * rms(errors[~doubtful])
    facts = model.describe()
    assert facts["expected_error"] == pytest.approx(rms(uncertainties) / facts["speed"], rel=0.3)
    assert facts["warnings"] == []
    assert facts["speed"] == pytest.approx(rms(np.linalg.norm(flow.velocity, axis=-1)), rel=0.1)


def test_a_diffusivity_ten_times_off_is_named_and_widens_the_uncertainty(flow, clean):
    model = fit(flow, diffusivity=10 * flow.diffusivity, steps=700)
    errors, uncertainties = errors_and_uncertainties(model, flow)
    assert model.describe()["expected_error"] > 2 * clean.describe()["expected_error"]
    assert rms(uncertainties) > 0.3 * rms(errors)
    assert "diffusivity" in " ".join(model.describe()["warnings"])


def test_an_unknown_fluid_is_inferred(flow, clean):
    model = clean
    assert model.diffusivity == pytest.approx(flow.diffusivity, rel=0.1)
    assert model.viscosity == pytest.approx(flow.viscosity, rel=0.5)
    assert "(inferred)" in model.summary()
    low, high = model.describe()["intervals"]["diffusivity"]
    assert 0.5 * flow.diffusivity < low < flow.diffusivity < high < 2 * flow.diffusivity


def test_a_diffusivity_too_small_to_see_is_reported_as_a_bound():
    dye = [np.sin(5 * (X - 0.5 * t)) * np.sin(4 * (Y - 0.2 * t)) for t in TIMES]
    model = hfm_vtk.fit(hfm_vtk.Snapshots.from_arrays(TIMES, POINTS, dye), 0.01, steps=400, progress=False)
    assert model.describe()["inferred"] == {"diffusivity": "upper bound"}
    assert 0 < model.diffusivity < 0.005
    assert "diffusivity below" in model.summary()


def test_hot_pixels_never_reach_the_networks(flow):
    dye = flow.concentration.copy()
    dye[:, np.random.default_rng(0).choice(dye.shape[1], 5)] = 100
    scales = pools_of(hfm_vtk.Snapshots.from_arrays(flow.times, flow.points, dye)).scales
    assert scales.dye_spread == pytest.approx(flow.concentration.std(), rel=0.01)


def far_apart(time):
    a, b = np.random.default_rng(round(10 * time)).uniform(0, 7, 2)
    return np.sin(9 * X + a) * np.sin(8 * Y + b)


def noise(time):
    return np.random.default_rng(round(10 * time)).standard_normal(len(X))


@pytest.mark.parametrize(
    ("dye", "cause"),
    [
        (lambda t: np.sin(9 * X) * np.exp(-0.81 * t), "only fades|stripes"),
        (lambda t: np.sin(9 * (X + Y - t)) * np.exp(-1.62 * t), "stripes"),
        (lambda t: np.exp(-((X - 0.5) ** 2 + (Y - 0.5) ** 2) / (0.04 * (1 + t))) / (1 + t), "only fades"),
        (lambda t: 1.0 * (np.hypot(X - 0.2 - 0.5 * t, Y - 0.5) < 0.04), "few cells"),
        (far_apart, "far apart"),
        (noise, "noise but no pattern"),
    ],
)
@pytest.mark.filterwarnings("ignore:The fit failed")
def test_data_that_fits_many_flows_is_refused(dye, cause):
    snapshots = hfm_vtk.Snapshots.from_arrays(TIMES, POINTS, [dye(time) for time in TIMES])
    with pytest.raises(hfm_vtk.InputError, match=f"({cause}).*Record"):
        hfm_vtk.fit(snapshots, 0.01, 0.01, steps=400, progress=False).predict(POINTS, 0.5)


def test_very_noisy_dye_is_not_refused_before_it_has_been_learnt():
    times = np.linspace(0, 3, 61)
    dye = np.array([np.sin(9 * (X - t)) * np.sin(7 * (Y - 0.3 * t)) for t in times])
    dye += 1.6 * dye.std() * np.random.default_rng(0).standard_normal(dye.shape)
    model = hfm_vtk.fit(hfm_vtk.Snapshots.from_arrays(times, POINTS, dye), 0.01, 0, steps=1000, progress=False)
    assert not model.describe()["undetermined"]
    velocity = model.predict(POINTS, 1.5, "velocity", anyway=True)["velocity"]
    np.testing.assert_allclose(velocity.mean(0), [1, 0.3, 0], atol=0.15)
