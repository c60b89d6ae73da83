"""Exodus, EnSight and meshio's formats, parts by name, and what holds for all the formats of meshes."""

import json
import socket
import tempfile
from pathlib import Path

import h5py
import meshio
import numpy as np
import pytest
import pyvista as pv
from hypothesis import given, settings
from hypothesis import strategies as st
from series_files import TIMES, assert_dye, box, dye, dyed, refusal, write_pvd, write_series
from solver_files import hexahedra, write_ensight, write_exodus, write_foam
from test_read_xdmf import MESH, collection, scalar, write_xdmf

from hfm_vtk import read
from hfm_vtk.files import writing
from hfm_vtk.files.sources import read_meshes

BOX = box(5, 4, 3)


def assert_cuts_refused(source, file, count=12, **options):
    whole = file.read_bytes()
    for size in np.linspace(0, len(whole) - 16, count).astype(int):
        file.write_bytes(whole[:size])
        assert "damaged" in (message := refusal(source, **options)) or "cut off" in message
    file.write_bytes(whole)


def test_exodus(tmp_path, capfd):
    path = write_exodus(tmp_path / "out.e", BOX)
    assert_dye(read(path), 60, 3)
    assert read_meshes(f"{path}:floor")[0].bounds == pytest.approx((0, 0.5, 0, 0.25, 0, 0))
    assert "'block_1', 'floor'" in refusal(f"{path}:lid")
    assert_cuts_refused(path, path)
    assert capfd.readouterr().err == ""


def test_exodus_in_pieces_and_continued(tmp_path):
    for restart, times in (("", TIMES[:2]), ("-s002", TIMES[2:])):
        for rank in range(2):
            write_exodus(tmp_path / f"out.e{restart}.2.{rank}", box(3, 4, 3, origin=(rank, 0, 0)), times)
    for source in (tmp_path, tmp_path / "out.e.2.1", list(tmp_path.iterdir())):
        assert_dye(read(source), 60, 3)
    write_exodus(tmp_path / "out.e.2.1", box(3, 4, 3, origin=(1, 0, 0)), TIMES[:1])
    assert "out.e.2.1 is damaged" in refusal(tmp_path)
    (tmp_path / "out.e.2.1").unlink()
    assert "missing" in refusal(tmp_path)


@pytest.mark.parametrize("encoding", ["little", "big", "text"])
@pytest.mark.parametrize(("at", "count"), [("element", 24), ("node", 60)])
def test_ensight(tmp_path, encoding, at, count):
    case = write_ensight(tmp_path, BOX, encoding, at)
    snapshots = read(tmp_path)
    assert_dye(snapshots, count, 3)
    assert set(snapshots.sources) == set(tmp_path.iterdir())
    assert read_meshes(f"{case}:wall")[0].area == pytest.approx(0.125)
    for name in ("box.geo", "dye.010", "dye.020", "box.case"):
        assert_cuts_refused(case, tmp_path / name, 7)
    (tmp_path / "dye.015").unlink()
    assert "dye.015 is missing" in refusal(case)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("1 dye dye.***", 'dye "dye.***"'),
        ("start number: 10\nfilename increment: 5", "numbers:\n10 15\n20"),
        ("VARIABLE\n", "VARIABLE\nconstant per case: 1 rho 1 2 3\n# comment\n"),
        ("0.3\n", '0.3\nSCRIPTS\nmetadata: "box.xml"'),
    ],
)
@pytest.mark.parametrize("encoding", ["little", "text"])
def test_ensight_cases_as_others_spell_them(tmp_path, old, new, encoding):
    (tmp_path / "é b").mkdir()
    case = write_ensight(tmp_path / "é b", BOX, encoding)
    case.write_text(case.read_text().replace(old, new))
    assert_dye(read(case), 24, 3)


def test_an_absurd_count_in_ensight_is_refused(tmp_path):
    case, geometry = write_ensight(tmp_path, BOX), tmp_path / "box.geo"
    geometry.write_bytes(geometry.read_bytes().replace(np.int32(60).tobytes(), np.int32(2e9).tobytes(), 1))
    assert "claims" in refusal(case)


@pytest.mark.parametrize(("suffix", "name"), [(".msh", "gmsh"), (".msh", "gmsh22"), (".med", None), (".avs", None)])
def test_results_that_meshio_reads(tmp_path, capfd, suffix, name):
    points, cells = hexahedra(BOX)
    for step, time in enumerate(TIMES):
        mesh = meshio.Mesh(points, [("hexahedron", cells)], {"smoke": dye(points, time)})
        mesh.write(tmp_path / f"{step}{suffix}", name)
    assert_dye(read(tmp_path, times=TIMES), 60, 3)
    capfd.readouterr()
    assert_cuts_refused(tmp_path, tmp_path / f"0{suffix}", times=TIMES)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "suffix", [".msh", ".inp", ".mesh", ".meshb", ".bdf", ".su2", ".mdpa", ".vol", ".post", ".xml"]
)
def test_meshes_that_meshio_reads(tmp_path, suffix):
    grid = BOX.triangulate()
    meshio.Mesh(np.array(grid.points, float), {"tetra": grid.cells_dict[10]}).write(tmp_path / f"a{suffix}")
    assert read_meshes(tmp_path / f"a{suffix}")[0].n_cells == grid.n_cells


def test_a_reader_that_waits_at_the_end_is_stopped(tmp_path):
    (tmp_path / "a.msh").write_text('(0 "a mesh" (in brackets)\n')
    assert "stops inside" in refusal(tmp_path / "a.msh")


def test_gmsh_groups_by_name(tmp_path):
    points, cells = hexahedra(BOX)
    tags = {"gmsh:physical": [[1] * 24, [1, 1, 2]], "gmsh:geometrical": [[1] * 24, [1] * 3]}
    groups = {"fluid": [1, 3], "floor": [1, 2], "drain": [2, 2]}
    mesh = meshio.Mesh(points, [("hexahedron", cells), ("quad", cells[:3, :4])], cell_data=tags, field_data=groups)
    mesh.write(tmp_path / "a.msh", "gmsh22")
    floor = read_meshes(f"{tmp_path}/a.msh:floor")[0]
    assert (floor.n_cells, floor.n_points) == (2, 6)


def test_blocks_by_name(tmp_path):
    for step, time in enumerate(TIMES):
        patches = pv.MultiBlock({"lid": dyed(box(5, 4, 1), time), "ball": pv.Sphere()})
        blocks = pv.MultiBlock({"internal": dyed(BOX, time, "cell"), "boundary": patches})
        blocks.field_data["TimeValue"] = [time]
        blocks.save(tmp_path / f"case_{step}.vtm")
    assert_dye(read(tmp_path), 24, 3)
    assert_dye(read(f"{tmp_path}/*.vtm:lid"), 20, 2)
    assert read_meshes(f"{tmp_path}/case_0.vtm:boundary")[0].n_blocks == 2
    assert "'internal', 'boundary', 'lid', 'ball'" in refusal(f"{tmp_path}:floor")


def test_pictures_and_logs_beside_a_series_are_skipped(tmp_path):
    write_series(tmp_path, BOX, ".vti").unlink()
    for name in ("shot1.png", "shot2.png", "forces.csv", "notes.txt", "readme.txt", "setup.xml"):
        (tmp_path / name).write_text("not data")
    assert_dye(read(tmp_path, times=TIMES), 60, 3)


def test_nothing_is_fetched_from_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a"
        series = collection(lambda time: MESH + scalar(time))
        assert_dye(read(write_xdmf(tmp_path, series, f'<!DOCTYPE Xdmf SYSTEM "{url}.dtd">')), 20, 2)
        refusal(write_xdmf(tmp_path, "&a;", f'<!DOCTYPE Xdmf [<!ENTITY a SYSTEM "{url}">]>'))
        heavy = f'<Grid>{MESH}<Attribute Name="c"><DataItem Format="HDF">{url}.h5:/c</DataItem></Attribute></Grid>'
        (tmp_path / "a.series").write_text(json.dumps({"files": [{"name": f"{url}.vtu", "time": 0}]}))
        (tmp_path / "a.vtm").write_text(f'<VTKFile type="vtkMultiBlockDataSet"><DataSet file="{url}.vtu"/></VTKFile>')
        (tmp_path / "a.case").write_text(f"FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: {url}\n")
        with h5py.File(tmp_path / "a.vtkhdf", "w") as file:
            file["VTKHDF"] = h5py.ExternalLink(url, "/")
        write_pvd(tmp_path, [(0, f"{url}.vtu")], "a.pvd")
        write_xdmf(tmp_path, f'<xi:include href="{url}.xmf"/>', name="a.xmf")
        write_xdmf(tmp_path, heavy, name="a.xdmf")
        for path in tmp_path.glob("a.*"):
            assert "on the network" in refusal(path)
        foam = write_foam(tmp_path / "case", BOX) / "0/T"
        foam.write_text(f'{foam.read_text()}#include "{url}"\n')
        refusal(tmp_path / "case")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def write_own_xdmf(folder, mesh, times):
    writing.write_series(folder / "a.xdmf", times, lambda step: dyed(mesh, times[step], "cell"))


WRITERS = {
    "openfoam": lambda folder, mesh, times: write_foam(folder, mesh, times, binary=True),
    "ensight": lambda folder, mesh, times: write_ensight(folder, mesh, times=times),
    "exodus": lambda folder, mesh, times: write_exodus(folder / "a.exo", mesh, times),
    "xdmf": write_own_xdmf,
    "vtk": lambda folder, mesh, times: write_series(folder, mesh.cast_to_unstructured_grid(), ".vtu", "cell", times),
}


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=5, derandomize=True, deadline=None)
@given(
    sizes=st.tuples(st.integers(3, 5), st.integers(3, 5), st.integers(2, 4)),
    origin=st.tuples(*[st.integers(-9, 9)] * 3),
    ticks=st.lists(st.integers(0, 99), min_size=2, max_size=4, unique=True),
)
def test_round_trip(kind, sizes, origin, ticks):
    mesh, times, is_slab = box(*sizes, origin=origin), [tick / 8 for tick in sorted(ticks)], sizes[2] == 2
    count = mesh.n_points // (1 + is_slab) if kind == "exodus" else mesh.n_cells
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[kind](Path(folder), mesh, times)
        assert_dye(read(folder), count, 3 - is_slab, times)
