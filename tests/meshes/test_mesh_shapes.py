import numpy as np
import pytest
import pyvista as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator
from vtkmodules.vtkFiltersGeometry import vtkLinearToQuadraticCellsFilter

from hfm_vtk.geometry.frame import Frame
from hfm_vtk.geometry.region import Region
from hfm_vtk.geometry.shapes import store as shape_store
from hfm_vtk.meshes.shapes import shape_of_cells


def region_of(*meshes, frame=None):
    frame = frame or Frame.of(np.concatenate([mesh.points for mesh in meshes]))
    return Region.from_arrays(Region(frame, [0], [shape_of_cells(meshes, frame)]).to_arrays())


def with_holes(dimension, rng):
    lines = [np.cumsum(rng.uniform(0.5, 1.5, 7)) for _ in range(dimension)]
    grid = pv.RectilinearGrid(*lines)
    return grid.extract_cells(rng.random(grid.n_cells) < 0.7)


def quadratic(mesh):
    raised = vtkLinearToQuadraticCellsFilter()
    raised.SetInputData(mesh.triangulate())
    raised.Update()
    return pv.wrap(raised.GetOutput())


FORMS = {
    "plain": lambda mesh: [mesh],
    "simplices": lambda mesh: [mesh.triangulate()],
    "quadratic": lambda mesh: [quadratic(mesh)],
    "loose cells": lambda mesh: [mesh.separate_cells()],
    "overlapping blocks": lambda mesh: [
        mesh.extract_cells(range(mesh.n_cells * 2 // 3)),
        mesh.extract_cells(range(mesh.n_cells // 3, mesh.n_cells)),
    ],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dimension", [2, 3])
@settings(derandomize=True, deadline=None, max_examples=4)
@given(seed=st.integers(0, 999), scale=st.sampled_from([1e-6, -1, 1e3]))
def test_the_region_agrees_with_vtks_locator(dimension, form, seed, scale):
    rng = np.random.default_rng(seed)
    mesh = with_holes(dimension, rng)
    locator = vtkStaticCellLocator()
    locator.SetDataSet(mesh)
    locator.BuildLocator()
    probes = rng.uniform(0, 10, (1000, 3)) * (np.arange(3) < dimension)
    in_cell = np.array([locator.FindCell(probe) >= 0 for probe in probes])
    distance = np.linalg.norm(mesh.find_closest_cell(probes, return_closest_point=True)[1] - probes, axis=1)
    turn = Rotation.random(random_state=seed).as_matrix() * scale
    parts = [part.copy() for part in FORMS[form](mesh)]
    for part in parts:
        part.points = part.points.astype(float) @ turn + 3
    region = region_of(*parts)
    inside = region.contains(probes @ turn + 3, 0)
    assert inside[in_cell].all()
    assert not inside[distance > 0.3].any()
    assert all(region.contains(part.points, 0).all() for part in parts)
    drawn = (region.draw(300, rng)[0] - 3) @ np.linalg.inv(turn)
    assert np.allclose(mesh.find_closest_cell(drawn, return_closest_point=True)[1], drawn, atol=1e-4)


def test_the_margin_follows_the_local_cell():
    region = region_of(pv.RectilinearGrid([0, 0.01, 1, 11], [0, 1.0, 2]))
    assert region.contains(np.array([[-0.0009, 1, 0], [11.9, 1, 0], [5, 2.09, 0]]), 0).all()
    assert not region.contains(np.array([[-0.002, 1, 0], [12.2, 1, 0], [11, 2.2, 0]]), 0).any()


def test_a_tiny_image_far_away_keeps_its_precision():
    image = pv.ImageData(dimensions=(5, 4, 3), spacing=(1e-7,) * 3, origin=(2, 3, 5))
    region = region_of(image)
    assert region.contains(image.points, 0).all()
    assert not region.contains(image.points[:1] - 2e-8, 0).any()


@pytest.mark.parametrize("form", ["plain", "simplices"])
def test_a_slab_is_a_plane_with_a_thickness(form):
    slab = pv.ImageData(dimensions=(4, 4, 2)).extract_cells([0, 1, 2, 3, 5, 6, 7, 8])
    region = region_of(*FORMS[form](slab), frame=Frame.of(slab.cell_centers().points, 0.5))
    assert region.contains(slab.points, 0).all()
    assert not region.contains(np.array([[1.5, 1.5, 0.5], [0.5, 0.5, 1.5]]), 0).any()
    assert np.allclose(region.bounds, [[0, 3], [0, 3], [0.5, 0.5]])


def test_a_concave_polyhedron_keeps_its_notch():
    outline = [[0, 0], [9, 0], [9, 1], [1, 1], [1, 9], [0, 9]]
    points = np.array([[x, y, z] for z in (0.0, 1.0) for x, y in outline])
    sides = [number for k in range(6) for number in (4, k, (k + 1) % 6, (k + 1) % 6 + 6, k + 6)]
    faces = [8, 6, *range(6), 6, *range(6, 12), *sides]
    region = region_of(pv.UnstructuredGrid([len(faces), *faces], [pv.CellType.POLYHEDRON], points))
    # The margins of the concave top and bottom reach over the notch, so the probes keep clear of them.
    probes = np.random.default_rng(0).uniform([0, 0, 0.15], [9, 9, 0.85], (2000, 3))
    assert region.contains(probes[probes[:, :2].min(1) < 1], 0).all()
    assert not region.contains(probes[probes[:, :2].min(1) > 2], 0).any()


def test_boundary_faces_stored_beside_the_cells_change_nothing():
    cube = pv.ImageData(dimensions=(4, 4, 4)).to_tetrahedra()
    region = region_of(cube.merge(cube.extract_surface(algorithm="dataset_surface")))
    assert np.allclose(region.quadrature(0), region_of(cube).quadrature(0))


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_mesh_beyond_the_budget_is_still_covered(dimension, monkeypatch):
    monkeypatch.setattr(shape_store, "BUDGET", 700)
    rng = np.random.default_rng(0)
    mesh = with_holes(dimension, rng).triangulate()
    mesh.points = mesh.points + rng.uniform(0, 0.1, mesh.points.shape) * (np.arange(3) < dimension)
    region = region_of(mesh)
    assert region.to_arrays()["shapes"].nbytes <= 700
    assert region.contains(np.concatenate([mesh.points, mesh.cell_centers().points]), 0).all()
