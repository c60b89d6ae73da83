"""OpenFOAM cases, whole and damaged."""

import shutil

import numpy as np
import pytest
from series_files import TIMES, assert_dye, box, dye, refusal
from solver_files import foam_field, foam_file, foam_list, hexahedra, write_foam

from hfm_vtk import read
from hfm_vtk.files.sources import read_meshes

BOX = box(5, 4, 3)


def write_decomposed(case, times=TIMES, **options):
    for rank, side in enumerate(("right", "left")):
        half = box(3, 4, 3, origin=(rank, 0, 0))
        write_foam(case, half, times, f"processor{rank}", neighbours={side: 1 - rank}, **options)
    return case


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"compressed": True}])
def test_a_case_is_read_and_left_as_it_was(tmp_path, options):
    for case in (write_foam(tmp_path / "é b", BOX, **options), write_decomposed(tmp_path / "parallel", **options)):
        files = sorted(case.rglob("*"))
        snapshots = read(case)
        assert_dye(snapshots, 24, 3)
        assert snapshots[0].points is snapshots[2].points
        assert sorted(case.rglob("*")) == files
        (case / "case.foam").touch()
        assert_dye(read(case / "case.foam"), 24, 3)
        assert set(read_meshes(case)[1].cell_data) == {"T", "U", "p"}


def test_one_cell_thick_is_a_plane(tmp_path, monkeypatch):
    monkeypatch.chdir(write_foam(tmp_path, box(5, 4, 2)))
    assert_dye(read("."), 12, 2)


def test_partly_reconstructed(tmp_path):
    write_foam(write_decomposed(tmp_path, [0, 0.3, 2, 10]), BOX, [0, 0.1])
    assert_dye(read(tmp_path), 24, 3, [0, 0.1, 0.3, 2, 10])


def test_dye_added_to_a_developed_flow(tmp_path):
    write_foam(tmp_path, BOX)
    (tmp_path / "0/T").unlink()
    shutil.copytree(tmp_path / "0.1", tmp_path / "0.orig")
    shutil.copy(tmp_path / "0.3/T", tmp_path / "0.3/T_0")
    (tmp_path / "0.2/uniform").mkdir(parents=True)
    assert_dye(read(tmp_path), 24, 3, TIMES[1:])


def test_a_name_that_ends_in_0_is_a_field_unless_it_is_an_old_time_level(tmp_path):
    for field in list(write_foam(tmp_path, BOX).glob("*/T")):
        field.with_name("tracer_0").write_bytes(field.read_bytes().replace(b" T;", b" tracer_0;"))
    assert_dye(read(tmp_path, array="tracer_0"), 24, 3)


def test_a_moving_mesh(tmp_path):
    write_foam(tmp_path, BOX)
    for time in TIMES[1:]:
        points, cells = hexahedra(box(5, 4, 3, origin=(time, 0, 0)))
        foam_file(tmp_path / f"{time}/polyMesh/points", "vectorField", foam_list(points))
        foam_field(tmp_path / f"{time}/T", dye(points[cells].mean(axis=1), time))
    assert_dye(read(tmp_path), 24, 3)
    assert [mesh.bounds[0] for mesh in read_meshes(tmp_path)[:]] == pytest.approx(TIMES)


@pytest.mark.parametrize("decomposed", [False, True])
def test_patches_by_name(tmp_path, decomposed):
    write_decomposed(tmp_path) if decomposed else write_foam(tmp_path, BOX)
    (tmp_path / "a.foam").touch()
    assert read_meshes(f"{tmp_path}/a.foam:front")[0].area == pytest.approx(0.5)
    for names in ("front,back", "wall", "fr*, back"):
        assert read_meshes(f"{tmp_path}/:{names}")[0].extract_surface(algorithm=None).area == pytest.approx(1)
    assert "'front'" in refusal(f"{tmp_path}:lid")


def test_a_case_that_has_only_a_mesh(tmp_path):
    meshes = read_meshes(f"{write_foam(tmp_path, BOX, [])}:top")
    assert (meshes.times, meshes[0].n_cells) == (None, 12)


def test_regions(tmp_path):
    write_foam(write_foam(tmp_path, BOX, region="water"), box(3, 3, 3, origin=(2, 0, 0)), region="steel")
    assert "'steel', 'water'" in refusal(tmp_path)
    assert_dye(read(f"{tmp_path}:water"), 24, 3)
    assert read_meshes(f"{tmp_path}:steel,top")[0].n_cells == 4


@pytest.mark.parametrize("value", ["uniform 0.5", "uniform $ambient", "$start"])
def test_a_start_written_by_hand(tmp_path, value):
    (write_foam(tmp_path, BOX) / "0/settings").write_text("ambient 5e-1; // start 3;\nstart uniform $ambient;")
    boundary = 'boundaryField { #includeEtc "caseDicts/setConstraintTypes"\n left { value $internalField; } }'
    foam_file(tmp_path / "0/T", "volScalarField", f'#include "settings"\ninternalField {value};\n{boundary}')
    assert read(tmp_path)[0].concentration.tolist() == [0.5] * 24


def test_code_is_never_run(tmp_path):
    write_foam(tmp_path, BOX)
    code = f'#{{ system("touch {tmp_path}/ran"); #}}'
    centres = BOX.cell_centers().points.astype(float)
    inlet = f'#includeEtc "caseDicts/setConstraintTypes"\nleft {{ type codedFixedValue; name a; code {code}; }}'
    foam_field(tmp_path / "0/T", dye(centres, 0), inlet)
    start = f"dimensions [0 0 0 0 0 0 0];\ninternalField #codeStream {{ code {code}; }};\nboundaryField {{}}\n"
    foam_file(tmp_path / "0/U", "volVectorField", start)
    assert_dye(read(tmp_path), 24, 3)
    assert read_meshes(tmp_path)[0].n_cells == 24
    foam_file(tmp_path / "0/T", "volScalarField", start)
    assert "0/T" in refusal(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"compressed": True}])
@pytest.mark.parametrize("name", ["0/T", "0.3/T", "constant/polyMesh/points", "constant/polyMesh/owner"])
def test_a_file_cut_anywhere_is_refused(tmp_path, capfd, options, name):
    [file] = write_decomposed(tmp_path, **options).glob(f"processor1/{name}*")
    whole = file.read_bytes()
    for size in np.linspace(0, len(whole) - 12, 8).astype(int):
        file.write_bytes(whole[:size])
        assert name in refusal(tmp_path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["processor0", "processor1", "processor1/0.3", "processor1/0.1/T", "processor0/0.3/T"])
def test_a_missing_piece_is_refused(tmp_path, name):
    lost = write_decomposed(tmp_path) / name
    shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    assert f"{name} is missing" in refusal(tmp_path)


@pytest.mark.parametrize(("name", "count"), [("0.1/T", 24), ("constant/polyMesh/points", 60)])
def test_an_absurd_length_is_refused(tmp_path, name, count):
    file = write_foam(tmp_path, BOX) / name
    file.write_text(file.read_text().replace(f"\n{count}\n", "\n2000000000\n"))
    assert "claims 2,000,000,000" in refusal(tmp_path)
