import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from hfm_vtk.geometry.frame import Frame
from hfm_vtk.geometry.region import Region
from hfm_vtk.geometry.shapes import store as shape_store
from hfm_vtk.geometry.shapes.cloud import shape_of_cloud
from hfm_vtk.geometry.shapes.grid import shape_of_grid

PLANE = Frame(np.zeros(3), np.eye(3)[:2], 1e-6)


def pixels(mask):
    return shape_of_grid(PLANE, np.zeros(3), np.eye(3)[:2], mask)


def in_space(points):
    return np.pad(np.asarray(points, float), [(0, 0), (0, 3 - np.shape(points)[1])])


def cloud_region(points):
    frame = Frame.of(points)
    return Region.from_arrays(Region(frame, [0, 1], [shape_of_cloud(points, frame)] * 2).to_arrays())


@pytest.fixture
def shrinking():
    """Ten by ten pixels until time 2, then their left half."""
    whole = np.ones((10, 10), bool)
    return Region(PLANE, [0, 1, 3], [pixels(whole), pixels(whole), pixels(whole[:5])])


def test_a_grid_has_a_tenth_of_a_cell_to_spare():
    mask = np.ones((5, 4), bool)
    mask[2, 1] = False
    region = Region(PLANE, [0], [pixels(mask)])
    assert region.contains(in_space([[-0.58, -0.58], [4.58, 3.58], [1.58, 1], [2, 2]]), 0).all()
    assert not region.contains(in_space([[-0.62, 0], [1.62, 1], [2, 1], [0, 3.62]]), 0).any()
    assert np.allclose(region.bounds, [[-0.5, 4.5], [-0.5, 3.5], [0, 0]])


def test_a_shape_holds_until_halfway_to_the_next(shrinking):
    times = [-0.1, 0, 1.9, 2.1, 3 + 1e-7, 3.1, np.nan]
    assert [shrinking.contains(in_space([[8, 1]]), t)[0] for t in times] == [0, 1, 1, 0, 0, 0, 0]
    assert [shrinking.contains(in_space([[1, 1]]), t)[0] for t in times] == [0, 1, 1, 1, 1, 0, 0]
    assert not shrinking.contains(np.array([[1, 1, 0.1], [np.nan, 1, 0], [1, np.inf, 0], [1e300, 1, 0]]), 0).any()


def test_drawn_points_are_uniform_over_space_and_time(shrinking):
    points, spans = shrinking.draw(20000, np.random.default_rng(0))
    late = spans[:, 0] == 2
    assert np.unique(spans, axis=0).tolist() == [[0, 2], [2, 3]]
    assert late.mean() == pytest.approx(50 / 250, abs=0.01)
    assert points[late, 0].max() == pytest.approx(4.5, abs=0.01)
    assert (shrinking.draw(9, np.random.default_rng(0), (2.5, 7))[1] == [2.5, 3]).all()


def test_quadrature_gives_means(shrinking):
    assert np.allclose(shrinking.quadrature(0).mean(0), [4.5, 4.5, 0], atol=0.01)
    assert np.allclose(shrinking.quadrature(3).mean(0), [2, 4.5, 0], atol=0.01)


@pytest.mark.parametrize("lattice", [False, True])
@pytest.mark.parametrize(("dimension", "side"), [(2, 80), (3, 30)])
def test_a_cloud_reaches_a_few_spacings_and_keeps_its_hole(dimension, side, lattice):
    rng = np.random.default_rng(0)
    samples = np.indices((side,) * dimension).reshape(dimension, -1).T
    samples = samples if lattice else rng.random(samples.shape) * side
    samples = in_space(samples[np.linalg.norm(samples - side / 2, axis=1) > side / 4])
    probes = in_space(rng.uniform(-10, side + 10, (20000, dimension)))
    turn = Rotation.random(random_state=1).as_matrix() * 1e-6
    region = cloud_region(samples @ turn + 3)
    tree = cKDTree(samples)
    inside, distance = region.contains(probes @ turn + 3, 0), tree.query(probes)[0]
    assert inside[distance < 1.5].all()
    assert not inside[distance > 6].any()
    drawn = tree.query((region.draw(5000, rng)[0] - 3) @ np.linalg.inv(turn))[0]
    assert np.quantile(drawn, 0.97) < 1.3


@pytest.mark.parametrize("counts", [(200, 10), (60, 60, 6)])
def test_a_cloud_fills_the_gaps_between_rows_of_close_samples(counts):
    region = cloud_region(in_space(np.indices(counts).reshape(len(counts), -1).T / (np.array(counts) - 1)))
    assert region.contains(in_space(np.random.default_rng(0).random((5000, len(counts)))), 0).all()
    assert not region.contains(in_space([[1.15, 0.5]]), 0).any()


def test_a_graded_cloud_keeps_a_small_body_and_covers_the_far_field():
    def ring(radius, angle):
        return in_space(np.column_stack([(radius * np.cos(angle)).ravel(), (radius * np.sin(angle)).ravel()]))

    region = cloud_region(ring(*np.meshgrid(np.geomspace(1, 30, 55), np.arange(100) * np.pi / 50)))
    rng = np.random.default_rng(0)
    assert region.contains(ring(rng.uniform(1, 30, 5000), rng.uniform(0, 7, 5000)), 0).all()
    assert not region.contains(ring(rng.uniform(0, 0.5, 500), rng.uniform(0, 7, 500)), 0).any()


def test_masks_beyond_the_budget_are_coarsened_and_lose_no_sample(monkeypatch):
    monkeypatch.setattr(shape_store, "BUDGET", 20000)
    masks = np.random.default_rng(0).random((20, 151, 149)) < 0.5
    masks[:, 40:100, 40:100] = False
    region = Region(PLANE, np.arange(20), [pixels(mask) for mask in masks])
    assert region.to_arrays()["shapes"].nbytes <= 20000
    for time, mask in enumerate(masks):
        assert region.contains(in_space(np.argwhere(mask)), time).all()
        assert not region.contains(in_space([[70, 70]]), time).any()


@pytest.mark.parametrize("damage", [lambda a: a * np.nan, lambda a: a.ravel()[:-1], lambda a: a * 0 + 99, np.str_])
def test_damaged_arrays_are_refused(shrinking, damage):
    arrays = shrinking.to_arrays()
    for name in arrays.keys() - {"origin", "half_thickness"}:
        with pytest.raises((ValueError, KeyError)):
            Region.from_arrays({**arrays, name: damage(arrays[name])})
