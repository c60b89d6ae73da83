"""Series of VTK files, whole and damaged."""

import json
import re

import h5py
import numpy as np
import pytest
import pyvista as pv
from series_files import TIMES, assert_dye, box, dyed, refusal, write_pvd, write_series
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkIOHDF import vtkHDFWriter

from hfm_vtk import read
from hfm_vtk.files.numbering import by_number
from hfm_vtk.files.sources import read_meshes

IMAGE = box(5, 4, 1)
GRID = IMAGE.cast_to_unstructured_grid()
MESHES = {
    ".vtu": GRID,
    ".vti": IMAGE,
    ".vtr": IMAGE.cast_to_rectilinear_grid(),
    ".vts": IMAGE.cast_to_structured_grid(),
    ".vtp": IMAGE.extract_surface(algorithm=None),
    ".vtk": GRID,
    ".vtkhdf": GRID,
}


@pytest.mark.parametrize("suffix", MESHES)
@pytest.mark.parametrize(("at", "count"), [("point", 20), ("cell", 12)])
def test_each_format(tmp_path, suffix, at, count):
    index = write_series(tmp_path, MESHES[suffix], suffix, at)
    for source in (index, tmp_path, pv.get_reader(index)):
        snapshots = read(source)
        assert_dye(snapshots, count, 2)
        assert set(snapshots.sources) == set(tmp_path.iterdir())
    assert type(snapshots.mesh(1)) is type(MESHES[suffix])
    assert read(tmp_path / f"*{suffix}", dt=2, t0=1).times.tolist() == [1, 3, 5]
    assert read(index, t0=1).times == pytest.approx(np.add(TIMES, 1))


@pytest.mark.parametrize(
    ("suffix", "binary"), [(".vtu", True), (".vtu", False), (".vtk", True), (".vtk", False), (".vtkhdf", True)]
)
def test_a_file_cut_anywhere_is_refused(tmp_path, capfd, suffix, binary):
    index = write_series(tmp_path, GRID, suffix, binary=binary)
    last = tmp_path / f"step_2{suffix}"
    whole = last.read_bytes()
    for size in np.linspace(0, len(whole) - 12, 30).astype(int):
        last.write_bytes(whole[:size])
        assert last.name in refusal(index)
    assert capfd.readouterr().err == ""


def test_legacy_text_needs_no_last_newline(tmp_path):
    index = write_series(tmp_path, GRID, ".vtk", binary=False)
    for file in tmp_path.glob("*.vtk"):
        file.write_bytes(file.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    assert_dye(read(index), 20, 2)


def test_cells_with_absent_points_are_refused(tmp_path):
    index = write_series(tmp_path, GRID, ".vtu", binary=False)
    last = tmp_path / "step_2.vtu"
    last.write_bytes(last.read_bytes().replace(b"0 1 5 6", b"0 1 5 6000000"))
    assert "step_2.vtu is damaged" in refusal(index)


def test_damage_inside_a_file_is_refused(tmp_path):
    index = write_series(tmp_path, GRID, ".vtu")
    last = tmp_path / "step_2.vtu"
    whole = last.read_bytes()
    start = whole.index(b"==eF") + 10
    for damaged in (
        whole[:start] + b"A" * 20 + whole[start + 20 :],
        whole.replace(b'Points="20"', b'Points="99999999999"'),
    ):
        last.write_bytes(damaged)
        assert "step_2.vtu is damaged" in refusal(index)
    last.unlink()
    assert "step_2.vtu is missing" in refusal(index)


@pytest.mark.parametrize("suffix", [".vtk", ".vtu"])
def test_nan_in_text_files_is_a_mask(tmp_path, suffix):
    for step, time in enumerate(TIMES):
        mesh = dyed(GRID, time, "cell")
        mesh["c"][5] = np.nan
        mesh.save(tmp_path / f"{step}{suffix}", binary=False)
    assert_dye(read(sorted(tmp_path.iterdir()), times=TIMES), 11, 2)


def test_restarts_are_dropped_and_clashes_refused(tmp_path):
    write_series(tmp_path, GRID, ".vtu")
    entries = [(TIMES[step], f"step_{step}.vtu") for step in (0, 1, 1, 2, 1)]
    assert_dye(read(write_pvd(tmp_path, entries)), 20, 2)
    assert read_meshes(tmp_path).times.tolist() == TIMES
    assert "same time" in refusal(write_pvd(tmp_path, [*entries, (0.3, "step_0.vtu")]))


@pytest.mark.parametrize("numbered", [True, False])
def test_parts_with_windows_paths(tmp_path, numbered):
    (tmp_path / "é b").mkdir()
    entries = []
    for time in TIMES:
        for part in range(2):
            dyed(box(3, 4, 1, origin=(part, 0, 0)), time).save(tmp_path / f"é b/{part}_{time}.vti")
            entries.append((time, f"é b\\{part}_{time}.vti", part * numbered))
    assert_dye(read(write_pvd(tmp_path, entries)), 20, 2)
    assert read_meshes(tmp_path)[0].n_blocks == 2
    refusal(write_pvd(tmp_path, entries[:-1]))


def test_folder_is_ordered_by_stored_time_and_skips_strays(tmp_path):
    for name, time in zip("cab", TIMES):
        mesh = dyed(GRID, time)
        mesh.field_data["TimeValue"] = np.float32([time])
        mesh.save(tmp_path / f"{name}.vtu")
    (tmp_path / "notes.txt").write_text("dye")
    (tmp_path / "._a.vtu").write_text("left by macOS")
    pv.Sphere().save(tmp_path / "wall.vtp")
    assert_dye(read(tmp_path), 20, 2)
    assert read_meshes(tmp_path).times.tolist() == TIMES


@pytest.mark.parametrize(
    "names", ["s2 s10 s100", "t0.25 t0.5 t0.75 t1", "run1.8 run1.9 run1.10", "t5e-05 t0.0001 t0.00015", "a.1 a.2 a.10"]
)
def test_order_by_the_numbers_in_names(tmp_path, names):
    files = [tmp_path / f"{name}.vtu" for name in names.split()]
    assert by_number(reversed(files)) == files


def test_dt_needs_one_whole_run(tmp_path):
    write_series(tmp_path, IMAGE, ".vti", times=range(8)).unlink()
    assert "--dt" in refusal(tmp_path)
    (tmp_path / "step_3.vti").rename(tmp_path / "other_3.vti")
    assert "missing between" in refusal(tmp_path / "step_*", dt=1)
    (tmp_path / "step_4.vti").rename(tmp_path / "other_4.vti")
    assert "more than one run" in refusal(tmp_path, dt=1)


def test_series_of_multiblocks(tmp_path):
    for step, time in enumerate(TIMES):
        pv.MultiBlock([dyed(box(3, 4, 1, origin=(x, 0, 0)), time) for x in range(2)]).save(tmp_path / f"m{step}.vtm")
    files = [{"name": f"m{step}.vtm", "time": time} for step, time in enumerate(TIMES)]
    (tmp_path / "m.vtm.series").write_text(json.dumps({"files": files}), "utf-8-sig")
    snapshots = read(tmp_path)
    assert_dye(snapshots, 20, 2)
    assert len(snapshots.sources) == 10
    snapshots.sources[-1].write_bytes(snapshots.sources[-1].read_bytes()[:-30])
    assert snapshots.sources[-1].name in refusal(tmp_path)


@pytest.mark.parametrize(("suffix", "kind"), [("vtu", "PUnstructuredGrid"), ("vti", "PImageData")])
def test_parallel_pieces_with_stale_ghosts(tmp_path, suffix, kind):
    for step, time in enumerate(TIMES):
        pieces = ""
        for rank, ghosts in enumerate(([0, 0, 1], [1, 0, 0])):
            piece = box(4, 4, 1)
            piece.offset = (rank, 0, 0)
            piece = dyed(piece if suffix == "vti" else piece.cast_to_unstructured_grid(), time, "cell")
            piece["c"][np.tile(ghosts, 3) == 1] = -1
            piece.cell_data["vtkGhostType"] = np.tile(ghosts, 3).astype(np.uint8)
            piece.save(tmp_path / f"s{step}_{rank}.{suffix}")
            pieces += f'<Piece Extent="{rank} {rank + 3} 0 3 0 0" Source="s{step}_{rank}.{suffix}"/>'
        (tmp_path / f"s{step}.p{suffix}").write_text(
            f'<VTKFile type="{kind}" version="1.0"><{kind} WholeExtent="0 4 0 3 0 0" GhostLevel="1"><PCellData>'
            '<PDataArray type="Float64" Name="c"/><PDataArray type="UInt8" Name="vtkGhostType"/></PCellData>'
            f'<PPoints><PDataArray type="Float64" NumberOfComponents="3"/></PPoints>{pieces}</{kind}></VTKFile>'
        )
    assert_dye(read(tmp_path, times=TIMES), 12, 2)


class DyeSource(VTKPythonAlgorithmBase):
    def __init__(self):
        super().__init__(nInputPorts=0, outputType="vtkUnstructuredGrid")

    def RequestInformation(self, request, inputs, outputs):
        outputs.GetInformationObject(0).Set(Pipeline.TIME_STEPS(), TIMES, len(TIMES))
        outputs.GetInformationObject(0).Set(Pipeline.TIME_RANGE(), [TIMES[0], TIMES[-1]], 2)
        return 1

    def RequestData(self, request, inputs, outputs):
        time = outputs.GetInformationObject(0).Get(Pipeline.UPDATE_TIME_STEP())
        self.GetOutputData(outputs, 0).DeepCopy(dyed(GRID.translate((time, 0, 0)), time))
        return 1


def test_transient_vtkhdf(tmp_path):
    source, writer = DyeSource(), vtkHDFWriter()
    writer.SetInputConnection(source.GetOutputPort())
    writer.SetFileName(str(tmp_path / "all.vtkhdf"))
    writer.Write()
    assert_dye(read(tmp_path / "all.vtkhdf"), 20, 2)
    assert [mesh.bounds[0] for mesh in read_meshes(tmp_path / "all.vtkhdf")[:]] == pytest.approx(TIMES)


def test_pyvista_time_reader(tmp_path):
    for step, time in enumerate(TIMES):
        dyed(GRID, time).save(tmp_path / f"{step}.vtu")
    files = [{"name": f"{step}.vtu", "time": time} for step, time in enumerate(TIMES)]
    (tmp_path / "run.vtu.series").write_text(json.dumps({"file-series-version": "1.0", "files": files}))
    assert_dye(read(pv.get_reader(tmp_path / "run.vtu.series")), 20, 2)


@pytest.mark.parametrize("suffix", [".stl", ".ply", ".obj", ".vtp"])
def test_a_plain_mesh(tmp_path, suffix):
    pv.Sphere().save(tmp_path / f"wall{suffix}")
    meshes = read_meshes(tmp_path / f"wall{suffix}")
    assert (len(meshes), meshes.times, meshes[0].n_cells) == (1, None, pv.Sphere().n_cells)


@pytest.mark.parametrize("suffix", [".stl", ".ply"])
@pytest.mark.parametrize("binary", [True, False])
def test_a_cut_surface_is_refused(tmp_path, suffix, binary):
    path = tmp_path / f"wall{suffix}"
    pv.Sphere().save(path, binary=binary)
    assert read_meshes(path)[0].n_cells == pv.Sphere().n_cells
    path.write_bytes(path.read_bytes()[:-500])
    assert f"{path.name} is damaged" in refusal(path)


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        (".vts", rb"0 4 0 3 0 0", b"0 999 0 999 0 499"),
        (".vti", rb"0 4 0 3 0 0", b"0 999 0 999 0 499"),
        (".vtp", rb'Polys="12', b'Polys="500000000'),
        (".vtk", rb"CELLS \d+ \d+", b"CELLS 13 500000000"),
    ],
)
def test_an_absurd_size_is_refused_unread(tmp_path, suffix, old, new):
    path = tmp_path / f"a{suffix}"
    dyed(MESHES[suffix], 0).save(path)
    path.write_bytes(re.sub(old, new, path.read_bytes()))
    assert "claims 500,000,000" in refusal(path)


def test_an_absurd_count_in_vtkhdf_is_refused(tmp_path):
    GRID.save(tmp_path / "a.vtkhdf")
    with h5py.File(tmp_path / "a.vtkhdf", "r+") as file:
        file["VTKHDF/NumberOfPoints"][0] = 500_000_000
    assert "claims 500,000,000" in refusal(tmp_path / "a.vtkhdf")


def test_a_block_that_lacks_the_array_at_first_is_refused(tmp_path):
    for step, time in enumerate(TIMES):
        far = box(3, 4, 1, origin=(5, 0, 0))
        pv.MultiBlock([dyed(IMAGE, time), dyed(far, time) if step else far]).save(tmp_path / f"m{step}.vtm")
    assert "m0.vtm lacks" in refusal(tmp_path, times=TIMES)


def test_what_is_not_a_series_is_refused(tmp_path):
    assert "no file" in refusal(tmp_path)
    assert "matches" in refusal(tmp_path / "*.vtu")
    assert "does not exist" in refusal(tmp_path / "run.pvd")
    assert "names itself" in refusal(write_pvd(tmp_path, [(0, "run.pvd")]))
    assert "no snapshots" in refusal(write_pvd(tmp_path, []))
    write_pvd(tmp_path, [], "other.pvd")
    assert "more than one series" in refusal(tmp_path)
    for name in ("report.rtf", "a.pvd", "a.series", "a.vtu", "a.vtk", "a.vtkhdf", "a.npz"):
        (tmp_path / name).write_text("{\\rtf1 words}")
        assert name in refusal(tmp_path / name)
