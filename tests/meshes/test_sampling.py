import numpy as np
import pytest
import pyvista as pv
from sample_meshes import MESHES, assert_flow, image, parts_of, with_flow
from vtkmodules.vtkCommonDataModel import vtkImageData

from hfm_vtk import InputError, Snapshots
from hfm_vtk.meshes.sampling import grid_over


@pytest.mark.parametrize("kind", MESHES)
def test_fields_land_on_a_copy_of_any_mesh(kind):
    mesh = MESHES[kind]()
    result = with_flow(mesh, 0.5)
    assert type(result) is type(mesh)
    for before, after in zip(parts_of(mesh), parts_of(result), strict=True):
        assert "velocity" not in before.array_names
        assert after.n_cells == before.n_cells
        assert after.active_vectors_name == "velocity"
        assert_flow(before.points, after.point_data, 0.5)


def test_blocks_keep_their_names_and_empty_ones_their_place():
    inner = with_flow(MESHES["nested"](), 0)["inner"]
    assert inner.keys() == ["nothing", "empty", "grid"]
    assert inner["nothing"] is None
    assert inner["empty"].GetPointData().GetArray("velocity").GetNumberOfComponents() == 3


def test_plain_vtk_stays_plain():
    mesh = vtkImageData()
    mesh.SetDimensions(2, 2, 1)
    assert type(with_flow(mesh, 0)) is type(mesh)


def test_namesakes_in_the_input_are_set_aside():
    mesh = image()
    mesh.cell_data["pressure"] = np.full(mesh.n_cells, 7.0)
    mesh.point_data["velocity"] = np.full(mesh.n_points, 8.0)
    mesh.point_data["input_velocity"] = np.full(mesh.n_points, 9.0)
    result = with_flow(mesh, 0)
    assert result.cell_data.keys() == ["input_pressure"]
    assert (result["input_pressure"][0], result["input_input_velocity"][0], result["input_velocity"][0]) == (7, 8, 9)
    assert_flow(mesh.points, result, 0)
    assert (mesh.cell_data["pressure"][0], mesh.point_data["velocity"][0]) == (7, 8)


def test_a_table_is_refused():
    with pytest.raises(InputError, match="is no mesh"):
        with_flow(pv.Table(), 0)


def region_of(points):
    return Snapshots.from_arrays([0, 1], points, np.stack([points[:, 0] + points[:, 2], points[:, 1]])).region


@pytest.mark.parametrize(
    ("dimensions", "tilt"), [((21, 11, 1), 0), ((21, 1, 11), 0), ((21, 11, 1), 35), ((9, 5, 7), 0)]
)
def test_the_grid_covers_the_region(dimensions, tilt):
    points = pv.ImageData(dimensions=dimensions, origin=(5, -3, 2)).cast_to_pointset().rotate_x(tilt).points
    region = region_of(np.array(points))
    grid = pv.wrap(grid_over(region, 30))
    assert max(grid.dimensions) == 30
    assert grid.dimensionality == region.frame.dimension
    assert region.contains(np.array(grid.points), 0.5).mean() > 0.5
    assert np.linalg.norm(points[:, None] - grid.points, axis=-1).min(axis=1).max() < max(grid.spacing)


@pytest.mark.parametrize("resolution", [1, 10**6])
def test_a_senseless_resolution_is_refused(resolution):
    with pytest.raises(InputError, match="resolution"):
        grid_over(region_of(np.array(image().points)), resolution)
