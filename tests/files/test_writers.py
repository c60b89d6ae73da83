"""What is written is what other programs read back."""

import csv
import json

import h5py
import meshio
import numpy as np
import pytest
import pyvista as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_meshes import AWKWARD, MESHES, assert_flow, flow, image, parts_of, with_flow
from vtkmodules.vtkCommonCore import vtkBitArray
from vtkmodules.vtkIOHDF import vtkHDFReader

from hfm_vtk import InputError
from hfm_vtk.files.sources import read_meshes
from hfm_vtk.files.writing import check_output, write_series

TIMES = [3600.00002, 3600.00004, 3600.1 + 1e-9]


def write(path, meshes):
    return write_series(path, TIMES[: len(meshes)], lambda k: with_flow(meshes[k], k))


def read_back(path):
    """Each step's time and mesh, by VTK's own readers."""
    if path.suffix == ".series":
        files = json.loads(path.read_text(encoding="utf-8"))["files"]
        steps = [(file["time"], pv.read(path.with_name(file["name"]))) for file in files]
        assert all(mesh.field_data["TimeValue"] == [time] for time, mesh in steps)
        return steps
    if path.suffix == ".vtkhdf":
        reader = vtkHDFReader(file_name=str(path))
        reader.UpdateInformation()
        steps = []
        for step in range(reader.GetNumberOfSteps()):
            reader.SetStep(step)
            reader.Update()
            steps.append((reader.GetTimeValue(), pv.wrap(reader.GetOutputDataObject(0)).copy()))
        return steps
    reader = pv.get_reader(path)
    steps = []
    for time in reader.time_values:
        reader.set_active_time_value(time)
        steps.append((time, reader.read().copy()))
    return steps


def measures(mesh):
    """The points, and the total length, area and volume of the cells."""
    parts = parts_of(mesh)
    sizes = [part.compute_cell_sizes() for part in parts if part.n_cells]
    totals = [sum(size[name].sum() for size in sizes) for name in ("Length", "Area", "Volume")]
    return np.concatenate([part.points for part in parts]), totals


def assert_steps(path, meshes):
    steps = read_back(path)
    assert [time for time, _ in steps] == TIMES[: len(meshes)]
    for step, (mesh, (_, read)) in enumerate(zip(meshes, steps)):
        for found, expected in zip(measures(read), measures(mesh)):
            np.testing.assert_allclose(found, expected, atol=1e-6)
        for part in parts_of(read):
            assert_flow(part.points, part.point_data, step)
            assert part.active_vectors_name == "velocity"


@pytest.mark.parametrize("extension", [".pvd", ".vtu", ".vtkhdf", ".xdmf"])
@pytest.mark.parametrize("kind", MESHES)
def test_vtk_reads_back_every_kind_of_mesh(tmp_path, kind, extension):
    path, meshes = tmp_path / f"{AWKWARD}{extension}", [MESHES[kind]()] * 2
    if kind == "polyhedra" and extension in (".vtkhdf", ".xdmf"):
        with pytest.raises(InputError, match=r"polyhedr.*\.pvd"):
            check_output(path, meshes=meshes)
    else:
        assert_steps(write(path, meshes), meshes)


@pytest.mark.parametrize("extension", [".pvd", ".vtu", ".vtkhdf", ".xdmf"])
@pytest.mark.parametrize("middle", ["mixed", "empty"])
def test_the_mesh_may_change(tmp_path, extension, middle):
    first = image().triangulate()
    first.point_data["only_at_first"] = np.arange(first.n_points)
    meshes = [first, MESHES["mixed"]() if middle == "mixed" else pv.UnstructuredGrid(), image().triangulate()]
    steps = read_back(write(tmp_path / f"flow{extension}", meshes))
    for step, (mesh, (_, read)) in enumerate(zip(meshes, steps, strict=True)):
        assert sum(part.n_cells for part in parts_of(read)) == mesh.n_cells
        for part in parts_of(read):
            assert_flow(mesh.points, part.point_data, step)


def test_vti_holds_images_only(tmp_path):
    meshes = [MESHES["turned_image"]()] * 2
    assert_steps(write(tmp_path / "flow.vti", meshes), meshes)
    with pytest.raises(InputError, match="evenly spaced grid"):
        check_output(tmp_path / "flow.vti", meshes=[MESHES["mixed"]()])
    with pytest.raises(InputError, match="grid that changes"):
        write(tmp_path / "flow.vti", [image(), *meshes])


def test_pvd_keeps_the_tree_of_blocks(tmp_path):
    blocks = pv.read(write(tmp_path / "flow.pvd", [MESHES["nested"]()]))[0]
    assert blocks.keys() == [AWKWARD, "inner"]
    assert blocks["inner"].keys() == ["nothing", "empty", "grid"]
    assert isinstance(blocks["inner"]["grid"], pv.ImageData)


@pytest.mark.parametrize("extension", [".vtu", ".vti", ".vtkhdf", ".hdf"])
def test_one_step_is_one_file_with_its_own_time(tmp_path, extension):
    mesh = image()
    mesh.field_data["TimeValue"], mesh.field_data["TIME"] = [1.0], [1.0]
    mesh.cell_data["zone"] = np.arange(mesh.n_cells)
    path = write(tmp_path / f"flow{extension}", [mesh])
    assert list(tmp_path.iterdir()) == [path]
    read = pv.read(path)
    assert {name: list(values) for name, values in read.field_data.items()} == {"TimeValue": TIMES[:1]}
    assert list(read.cell_data["zone"]) == list(range(mesh.n_cells))
    assert_flow(mesh.points, read.point_data, 0)


def test_vtu_keeps_text_and_large_arrays(tmp_path):
    mesh = pv.ImageData(dimensions=(64, 64, 32))
    mesh.cell_data["label"] = np.full(mesh.n_cells, "inlet")
    read = pv.read(write(tmp_path / "flow.vti", [mesh]))
    assert read.cell_data["label"][-1] == "inlet"
    assert_flow(mesh.points, read.point_data, 0)


@pytest.mark.parametrize("kind", ["rectilinear", "mixed", "polyhedra"])
def test_every_name_stays_text_and_the_mesh_is_left_alone(tmp_path, kind):
    mesh, name = MESHES[kind](), f"{AWKWARD}\t&amp;\n"
    mesh.cell_data[name] = np.ones((mesh.n_cells, 2))
    mesh.field_data[name] = [2.0]
    mesh.GetCellData().GetArray(name).SetComponentName(1, name)
    (mesh.GetXCoordinates() if kind == "rectilinear" else mesh.GetPoints().GetData()).SetName(name)
    [read] = pv.read(write(tmp_path / "flow.pvd", [mesh]))
    for either in (read, mesh):
        assert either.GetCellData().GetArray(name).GetComponentName(1) == name
        assert either.GetCellData().GetScalars().GetName() == name
        assert set(either.field_data) - {"TimeValue"} == {name}


def test_meshio_reads_polyhedra_beside_ghosts_bits_and_notes(tmp_path):
    mesh = MESHES["polyhedra"]().extract_cells([0, 2], pass_cell_ids=False, pass_point_ids=False)
    mesh.AllocateCellGhostArray()
    mesh.field_data["note"] = ["text"]
    bits = vtkBitArray(name="bits", number_of_tuples=mesh.n_points)
    bits.Fill(1)
    mesh.GetPointData().AddArray(bits)
    read = meshio.read(write(tmp_path / "flow.vtu", [mesh]))
    assert [len(faces) for faces in read.cells[0].data] == [4, 4]
    assert list(read.point_data["bits"]) == [1] * 8


def test_infinite_vectors_are_read_back(tmp_path):
    mesh = image()
    mesh.point_data["blown_up"] = np.full((mesh.n_points, 3), np.inf)
    assert np.isinf(read_meshes(write(tmp_path / "flow.vti", [mesh]))[0]["blown_up"]).all()


def test_the_nodes_of_a_curved_hexahedron_keep_their_order(tmp_path):
    mesh = pv.UnstructuredGrid([27, *range(27)], [pv.CellType.LAGRANGE_HEXAHEDRON], np.linspace(0, [1, 1, 1], 27))
    assert list(pv.read(write(tmp_path / "flow.vtu", [mesh])).cell_connectivity) == list(range(27))


def test_meshio_reads_vtu_and_xdmf(tmp_path):
    mesh = image().triangulate()
    assert_flow(mesh.points, meshio.read(write(tmp_path / "flow.vtu", [mesh])).point_data, 0)
    with meshio.xdmf.TimeSeriesReader(write(tmp_path / "flow.xdmf", [mesh] * 3)) as reader:
        points, (cells,) = reader.read_points_cells()
        np.testing.assert_array_equal(cells.data, mesh.cells_dict[pv.CellType.TETRA])
        time, arrays, _ = reader.read_data(2)
    assert time == TIMES[2]
    assert_flow(points, arrays, 2)


def test_vtkhdf_stores_a_fixed_mesh_once(tmp_path):
    with h5py.File(write(tmp_path / "flow.vtkhdf", [image()] * 3)) as file:
        assert len(file["VTKHDF/Points"]) == image().n_points


def test_npz_has_arrays_by_step_on_fixed_points(tmp_path):
    mesh = image()
    mesh.point_data["time"] = np.ones(mesh.n_points)
    with np.load(write(tmp_path / "flow.npz", [mesh] * 3)) as archive:
        assert list(archive["time"]) == TIMES
        assert archive["velocity_gradient"].shape == (3, mesh.n_points, 3, 3)
        assert archive["input_time"].all()
        assert_flow(archive["points"], {name: archive[name][2] for name in flow(mesh.points, 0)}, 2)


def test_npz_has_rows_on_changing_points(tmp_path):
    with np.load(write(tmp_path / "flow.npz", [image(), MESHES["nested"](), pv.PolyData()])) as archive:
        rows = archive["time"] == TIMES[1]
        np.testing.assert_allclose(archive["points"][rows], measures(MESHES["nested"]())[0])
        assert_flow(archive["points"][rows], {name: values[rows] for name, values in archive.items()}, 1)


def test_csv_has_a_row_for_each_point_and_time(tmp_path):
    mesh = image()
    for name in ("=1+1", "a,b", "x", "velocity_x"):
        mesh.point_data[name] = np.full(mesh.n_points, 7)
    with write(tmp_path / "flow.csv", [mesh, pv.PolyData(), mesh]).open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    table = dict(zip(header, np.array(rows[mesh.n_points :], float).T, strict=True))
    assert header[:9] == ["time", "x", "y", "z", "'=1+1", "a,b", "input_x", "input_velocity_x", "velocity_x"]
    assert set(table["time"]) == {TIMES[2]}
    table["pair"] = np.column_stack([table["pair_0"], table["pair_1"]])
    table["velocity"] = np.column_stack([table[f"velocity_{i}"] for i in "xyz"])
    table["velocity_gradient"] = np.column_stack([table[f"velocity_gradient_{i}{j}"] for i in "xyz" for j in "xyz"])
    assert_flow(np.column_stack([table[axis] for axis in "xyz"]), table, 2)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    name=st.text("aé流 &<>\"'%;#-", min_size=1, max_size=8),
    times=st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=3, unique=True),
)
def test_any_names_and_times_survive(tmp_path_factory, name, times):
    def mesh_at(step):
        mesh = image()
        mesh.point_data[name] = np.full(mesh.n_points, times[step])
        return mesh

    steps = read_back(write_series(tmp_path_factory.mktemp("names") / f"a{name}.pvd", times, mesh_at))
    assert [(time, mesh[0][name][0]) for time, mesh in steps] == [(time, time) for time in sorted(times)]
