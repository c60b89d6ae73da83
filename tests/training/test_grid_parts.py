"""Seeded property tests of the pieces of the fit on a grid."""

import numpy as np
import pytest
import torch
from stirred_dye import distance

from hfm_vtk.fields.modes import Modes, planes
from hfm_vtk.physics.operators import carried_terms, residual
from hfm_vtk.training.grid.objective import Momentum
from hfm_vtk.training.grid.paths import runs_of_frames
from hfm_vtk.training.grid.pressure import velocity_jet
from hfm_vtk.training.grid.tiling import Clip, cut_into_boxes
from hfm_vtk.training.grid.tools.filters import even_places, look_up, refining
from hfm_vtk.training.grid.tools.flow import Flow, collocation_times
from hfm_vtk.training.grid.tools.products import Nodes, across, along, tensor
from hfm_vtk.training.optimisers.lbfgs import descend
from hfm_vtk.training.tuning import grid as tuning

CPU = torch.device("cpu")
seeds = pytest.mark.parametrize("seed", range(3))


def random_flow(rng, dimension):
    modes = Modes(tuple(rng.integers(14, 22, dimension).tolist()), 4, 0.5, 6, 2)
    stream = rng.standard_normal((len(planes(dimension)), *modes.shape))
    return Flow(modes, tensor(stream, CPU), tensor(rng.standard_normal((5, dimension)), CPU))


@seeds
@pytest.mark.parametrize("dimension", [2, 3])
def test_the_vorticity_equation_is_the_curl_of_momentum_and_there_is_no_divergence(seed, dimension):
    flow = random_flow(np.random.default_rng(seed), dimension)
    size, times = flow.modes.size, collocation_times(flow.modes)
    places = even_places(size, np.pi / (tuning.MOMENTUM_NODES * 0.5), tuning.REACH[dimension])

    def force(axis, shift):
        jet = velocity_jet(
            flow, times, Nodes(flow.modes, [at + shift * (k == axis) for k, at in enumerate(places)], CPU)
        )
        assert sum(jet.grad[k][k] for k in range(dimension)).abs().max() < 1e-4
        return residual(carried_terms(jet, jet.value, 0.7).values())

    slopes = [(force(axis, 0.02) - force(axis, -0.02)) / 0.04 for axis in range(dimension)]
    curl = torch.stack([slopes[i][j] - slopes[j][i] for i, j in planes(dimension)])
    clip = Clip(times, None, None, torch.ones(size), False, [], None)
    assert distance(Momentum(clip, flow).curl(flow.stream, flow.mean, 0.7).numpy(), curl.numpy()) < 1e-3


@seeds
def test_finer_modes_hold_the_same_flow(seed):
    flow = random_flow(np.random.default_rng(seed), 2)
    finer = flow.on(Modes(flow.modes.size, 4, 0.9, 6, 6))
    at = np.array([0, 1.7, 6]), even_places(flow.modes.size, 2)
    assert distance(finer.on_grid(*at).numpy(), flow.on_grid(*at).numpy()) < 1e-5


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("side", [5, 60])
def test_products_and_their_gradients_are_einsums(axis, side):
    generator = torch.Generator().manual_seed(0)
    values = torch.randn(side, side + 1, side + 2, generator=generator, requires_grad=True)
    matrix = torch.randn(side + 7, values.shape[axis], generator=generator)
    results = along(values, matrix, axis), torch.tensordot(matrix, values, ([1], [axis])).movedim(0, axis)
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(result.square().mean(), values)[0] for result in results]
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-3)


@seeds
def test_refined_frames_keep_a_short_wave(seed):
    rng = np.random.default_rng(seed)
    wave, at = rng.uniform(0.6, 1, 2), rng.uniform(8, 31, (2, 500))
    frame = tensor(np.sin(np.tensordot(wave, np.indices((40, 40)), 1)), CPU)[None, None]
    fine = across(frame, [tensor(refining(40, 0, 1 / 3), CPU)] * 2)
    found = look_up(fine, even_places((40, 40), 1 / 3), tensor(at, CPU)[None, :, None]).numpy().ravel()
    true = np.sin(wave @ at)
    assert distance(found, true) < 0.01
    assert found @ true / (true @ true) == pytest.approx(1, abs=1e-3)


@seeds
def test_the_optimiser_solves_a_stiff_quadratic(seed):
    generator = torch.Generator().manual_seed(seed)
    matrix = torch.linalg.qr(torch.randn(40, 40, generator=generator))[0] * torch.logspace(-1, 0.5, 40)
    goal, position = torch.randn(40, generator=generator), torch.zeros(40)

    def objective(at):
        miss = matrix @ (at - goal)
        return float(miss @ miss), 2 * miss @ matrix

    for _ in zip(range(250), descend(objective, position)):
        pass
    assert distance(position.numpy(), goal.numpy()) < 0.01


@seeds
def test_boxes_cover_the_frames_at_a_cost_that_is_linear_in_the_pixels(seed):
    shape = tuple(np.random.default_rng(seed).integers([2, 50, 50], [400, 5000, 5000]).tolist())
    sides = [(box.frames, *box.pixels) for box in cut_into_boxes(np.arange(shape[0]), shape[1:])]
    for axis, count in enumerate(shape):
        assert {k for own in sides for k in range(own[axis].start, own[axis].stop)} == set(range(count))
    sizes = np.array([[side.stop - side.start for side in own] for own in sides])
    assert sizes.max() <= tuning.TILE[2]
    assert sizes.prod(1).sum() < 1.6 * np.prod(shape)


@seeds
def test_runs_take_in_every_interval_but_a_gap(seed):
    rng = np.random.default_rng(seed)
    intervals = rng.uniform(0.5, 1.5, 40)
    intervals[gap := rng.integers(40)] = 500
    runs = [run for alike in runs_of_frames(np.r_[0, intervals.cumsum()], rng.uniform(0.1, 3), 3) for run in alike]
    assert {first for run in runs for first in run[:-1]} == set(range(40)) - {gap}
