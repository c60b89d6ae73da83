"""From meshes to samples: slabs, seams, ghosts, masks and blocks."""

import numpy as np
import pytest
import pyvista as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from series_files import TIMES, assert_dye, box, dyed, read_steps, refusal

from hfm_vtk import read

KINDS = {
    "image": lambda mesh: mesh,
    "rectilinear": lambda mesh: mesh.cast_to_rectilinear_grid(),
    "curvilinear": lambda mesh: mesh.cast_to_structured_grid(),
    "unstructured": lambda mesh: mesh.cast_to_unstructured_grid(),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("dimensions", "points", "cells", "dimension"),
    [((5, 1, 4), 20, 12, 2), ((5, 2, 4), 20, 12, 2), ((5, 3, 4), 60, 24, 3)],
)
def test_planes_slabs_and_volumes(kind, dimensions, points, cells, dimension):
    mesh = KINDS[kind](box(*dimensions))
    for at, count in (("point", points), ("cell", cells)):
        snapshots = read_steps(lambda time, at=at: dyed(mesh, time, at))
        assert_dye(snapshots, count, dimension)
        assert snapshots[0].points is snapshots[2].points
        assert snapshots[0].points[:, 1].mean() == pytest.approx(mesh.center[1])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(0, 90), st.sampled_from([0.01, 1, 100]), st.booleans(), st.sampled_from([np.float32, float]))
def test_slab_of_any_tilt_and_thickness(angle, thickness, tetrahedra, dtype):
    mesh = box(6, 7, 2).cast_to_unstructured_grid().scale([1, 1, thickness])
    mesh = (mesh.triangulate() if tetrahedra else mesh).rotate_vector((1, 2, 0.5), angle)
    mesh.points = mesh.points.astype(dtype)
    snapshots = read_steps(lambda time: dyed(mesh, time))
    assert_dye(snapshots, 42, 2)
    assert snapshots.region.contains(np.array(mesh.points, float), 0).all()


def test_cell_values_win():
    def both(time):
        mesh = dyed(box(5, 4, 1), time, "cell")
        mesh.point_data["c"] = np.zeros(20)
        return mesh

    assert_dye(read_steps(both), 12, 2)


def test_blocks_merge_at_seams_without_patches_or_solids():
    def blocks(time):
        left, right = box(3, 3, 3), box(3, 3, 3, origin=(1 + 1e-15, 0, 0))
        patches = pv.MultiBlock([dyed(left.extract_surface(algorithm=None), time + 1), None])
        return pv.MultiBlock([dyed(left, time), patches, dyed(right, time), box(3, 3, 3, origin=(9, 0, 0))])

    assert_dye(read_steps(blocks), 45, 3)


def test_boundary_faces_among_the_cells_are_dropped():
    volume = box(4, 4, 4).cast_to_unstructured_grid()
    mesh = volume.merge(volume.extract_surface(algorithm=None))
    assert_dye(read_steps(lambda time: dyed(mesh, time, "cell")), 27, 3)


def test_a_thin_boundary_layer_is_no_seam():
    mesh = pv.RectilinearGrid(100.0 + np.arange(4), [0, 1e-6, 2e-6, 1, 2], [0.0]).cast_to_unstructured_grid()
    assert read_steps(lambda time: dyed(mesh, time)).counts[0] == 20


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("flag", "at", "count"), [(1, "cell", 9), (32, "cell", 9), (32, "point", 16)])
def test_ghost_and_blank_cells_are_outside(kind, flag, at, count):
    def ghosted(time):
        mesh = dyed(KINDS[kind](box(5, 4, 1)), time, at)
        mesh.cell_data["vtkGhostType"] = np.tile([0, 0, 0, flag], 3).astype(np.uint8)
        return mesh

    snapshots = read_steps(ghosted)
    assert_dye(snapshots, count, 2)
    assert not snapshots.region.contains(np.array([[1.75, 0.4, 0]]), 0)[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("at", ["point", "cell"])
@pytest.mark.parametrize("layers", [1, 2])
def test_region_follows_a_moving_mask(kind, at, layers):
    mesh = KINDS[kind](box(13, 5, layers))
    x = (mesh if at == "point" else mesh.cell_centers()).points[:, 0]

    def masked(time):
        step = dyed(mesh, time, at)
        step["c"][np.abs(x - 1 - 10 * time) < 0.6] = np.nan
        return step

    snapshots = read_steps(masked)
    probes = np.array([[1, 0.5, 0], [4, 0.5, 0]])
    assert np.isfinite(snapshots[1].concentration).all()
    assert snapshots.region.contains(probes, 0).tolist() == [False, True]
    assert snapshots.region.contains(probes, 0.3).tolist() == [True, False]


def test_a_moving_mesh_is_followed():
    snapshots = read_steps(lambda time: dyed(box(5, 4, 1, origin=(time, 0, 0)), time))
    assert_dye(snapshots, 20, 2)
    assert snapshots.mesh(2).origin == (0.3, 0, 0)


def test_later_changes_to_a_mesh_do_not_reach_the_snapshots():
    meshes = [dyed(box(5, 4, 1).cast_to_unstructured_grid(), time) for time in TIMES]
    snapshots = read(meshes, times=TIMES)
    meshes[0].points[:] = meshes[0]["c"][:] = 0
    assert_dye(snapshots, 20, 2)


def wedge():
    mesh = box(8, 8, 2, origin=(0, 1, -0.0625)).cast_to_structured_grid()
    mesh.points[:, 2] *= mesh.points[:, 1]
    return mesh


@pytest.mark.parametrize(
    ("mesh", "words"),
    [(pv.Sphere(), "one plane"), (wedge(), "axisymmetric"), (box(9, 2, 2), "a line"), (box(9, 2, 1), "a line")],
)
def test_neither_plane_nor_volume_is_refused(mesh, words):
    assert words in refusal([dyed(mesh, time, "cell") for time in TIMES], times=TIMES)


def test_options_that_do_not_fit_are_refused():
    meshes = [dyed(box(5, 4, 1), time) for time in TIMES]
    assert "dt" in refusal(meshes)
    assert "positive" in refusal(meshes, dt=-1)
    assert "3 snapshots" in refusal(meshes, times=[0, 1])
    assert "one of them" in refusal(meshes, times=TIMES, dt=1)
    assert "pixel_size" in refusal(meshes, dt=1, pixel_size=2)
    assert "lacks" in refusal([*meshes, box(5, 4, 1)], dt=1)
