"""What a file says about itself is believed, and what is left out is told."""

import datetime

import h5py
import numpy as np
import pytest
import pyvista as pv
from scipy.io import savemat

import hfm_vtk
from hfm_vtk import InputError, Snapshots
from hfm_vtk.files.numbering import by_number, check_none_lost, check_one_run, times_in_names

T, X, Y = np.array([0, 0.1, 0.25, 0.4]), np.arange(4.0), np.arange(4.0) / 2
POINTS = np.stack(np.meshgrid(X, Y), -1).reshape(-1, 2)


def dye(t, x, y):
    return 1 + t + x + 10 * y


VALUES = dye(T[:, None], *POINTS.T)


def checked(source, times=T, **options):
    snapshots = hfm_vtk.read(source, **options)
    assert snapshots.times == pytest.approx(times)
    for time, (_, points, values) in zip(T, snapshots):
        assert values == pytest.approx(dye(time, *points.T[:2]))
    return snapshots


def rows(*columns):
    return "".join(" ".join(f"{value:g}" for value in row) + "\n" for row in zip(*columns))


@pytest.mark.parametrize("order", ["txy", "xty", "yxt"])
def test_dimension_scales_give_the_order_of_axes(tmp_path, order):
    axes = {"t": ("sim_time", T), "x": ("x", X), "y": ("y", Y)}
    with h5py.File(tmp_path / "dye.h5", "w") as file:
        grids = dict(zip(order, np.meshgrid(*(axes[letter][1] for letter in order), indexing="ij")))
        file["tasks/c"] = dye(**grids)
        for axis, letter in zip(file["tasks/c"].dims, order):
            scale = file.create_dataset(f"scales/{letter}_hash_3fa9", data=axes[letter][1])
            scale.make_scale(axes[letter][0])
            axis.attach_scale(scale)
    checked(tmp_path / "dye.h5")


@pytest.mark.parametrize(
    ("mark", "attributes"), [(7.7, {"_FillValue": 7.7}), (99, {"valid_range": [0, 50]}), (9.97e36, {}), (-9999, {})]
)
def test_fill_values_are_left_out(tmp_path, mark, attributes):
    with h5py.File(tmp_path / "dye.h5", "w") as file:
        file.update(t=T, points=POINTS, c=np.where(POINTS[:, 0] == 0, mark, VALUES).astype("f4"))
        file["c"].attrs.update(attributes)
    assert checked(tmp_path / "dye.h5").describe()["left_out"][0].startswith("25% of the samples")


@pytest.mark.parametrize("header", ["# 1:x 2:y 3:c 4:isValid", 'VARIABLES="x" "y" "c" "isValid"\nZONE I=4 J=4 F=POINT'])
def test_flags_and_times_in_the_names_of_files_without_extension(tmp_path, header):
    valid = POINTS[:, 0] > 0
    for time, values in zip(T, VALUES):
        (tmp_path / f"plane_t={time:.2f}").write_text(f"{header}\n{rows(*POINTS.T, values * valid, valid)}")
    (tmp_path / "Smith.pdf").write_text("%PDF")
    assert checked(tmp_path).describe()["left_out"] == [
        "1 file with .pdf (no supported format)",
        "25% of the samples (marked invalid by 'isValid')",
    ]


@pytest.mark.parametrize(
    "times",
    [
        (T * 1000).astype("m8[ms]").astype("m8[ns]"),
        np.datetime64("2026-03-01", "ns") + (T * 1000).astype("m8[ms]"),
        [datetime.datetime(2026, 3, 1) + datetime.timedelta(seconds=time) for time in T],
    ],
)
def test_durations_dates_and_masks_in_python(times):
    masked = np.ma.masked_equal(np.where(POINTS[:, 0] == 0, 5, VALUES), 5)
    snapshots = Snapshots.from_arrays(times, POINTS, masked)
    assert snapshots.times.tolist() == T.tolist()
    assert snapshots.counts.tolist() == [12] * 4


@pytest.mark.parametrize("suffix", ["txt", "vtp"])
def test_flags_apply_to_velocities(tmp_path, suffix):
    valid = POINTS[:, 0] > 0
    mesh = pv.PolyData(np.pad(POINTS, ((0, 0), (0, 1))))
    mesh.point_data.update({"u": 1.0 * valid, "v": VALUES[0], "valid": valid.astype("u1")})
    mesh.save(tmp_path / "piv.vtp")
    (tmp_path / "piv.txt").write_text("x y u v valid\n" + rows(*POINTS.T, valid, VALUES[0], valid))
    [known] = hfm_vtk.read(velocity=tmp_path / f"piv.{suffix}", steady=True).known
    assert known.velocity[:, 0].tolist() == [1] * 12


def test_an_older_extension_of_vtkhdf(tmp_path):
    meshes = [pv.RectilinearGrid(X, Y).cast_to_unstructured_grid() for _ in T]
    for step, (mesh, values) in enumerate(zip(meshes, VALUES)):
        mesh["c"] = values
        mesh.save(tmp_path / "step.vtkhdf")
        (tmp_path / "step.vtkhdf").rename(tmp_path / f"{step}.hdf")
    checked(tmp_path, np.arange(4), dt=1)


def test_dates_count_from_the_first_file(tmp_path):
    for step, time in enumerate(np.datetime64("2026-03-01") + (T * 1000).astype("m8[ms]")):
        np.savez(tmp_path / f"{step}.npz", time=time, points=POINTS, c=VALUES[step])
    checked(tmp_path)
    checked(tmp_path, np.arange(4) * 0.02, dt=np.timedelta64(20, "ms"))


def test_a_column_or_an_array_for_each_time(tmp_path):
    names = [f"c (mol/m^3) @ t={time:g}, k=1" for time in T]
    (tmp_path / "dye.txt").write_text(f"% Nodes: 16\n% x  y  {'  '.join(names)}\n{rows(*POINTS.T, *VALUES)}")
    checked(tmp_path / "dye.txt")
    mesh = pv.RectilinearGrid(X, Y).cast_to_unstructured_grid()
    mesh.point_data.update({f"Concentration_@_t={time:g}": values for time, values in zip(T, VALUES)})
    mesh.save(tmp_path / "dye.vtu")
    checked(tmp_path / "dye.vtu")


def test_values_on_a_cells_own_corners_lie_at_its_centre():
    meshes = [pv.RectilinearGrid(X, Y).separate_cells() for _ in T]
    for time, mesh in zip(T, meshes):
        mesh.clear_data()
        mesh["c"] = np.empty(mesh.n_points)
        mesh["c"][mesh.cell_connectivity] = dye(time, *mesh.cell_centers().points.T[:2]).repeat(4)
    snapshots = hfm_vtk.read(meshes, times=T)
    assert snapshots[1].concentration == pytest.approx(dye(T[1], *snapshots[1].points.T[:2]))
    assert len(snapshots[1].points) == 9


@pytest.mark.parametrize("layout", ["struct", "cells", "structs"])
def test_matlab_containers(tmp_path, layout):
    frames = VALUES.reshape(4, 4, 4)
    cells = np.fromiter(frames, object)
    structs = np.array([(time, X, Y, frame) for time, frame in zip(T, frames)], [(name, object) for name in "txyc"])
    contents = {
        "struct": {"run": {"grid": {"x": X, "y": Y}, "t": T, "c": frames.transpose(1, 2, 0), "note": "text"}},
        "cells": {"x": X, "y": Y, "t": T, "c": cells, "settings": {"z": 3}},
        "structs": {"run": structs},
    }
    savemat(tmp_path / "dye.mat", contents[layout])
    assert not checked(tmp_path / "dye.mat")[0].points[:, 2].any()


def test_cell_arrays_of_matlab_7_3(tmp_path):
    with h5py.File(tmp_path / "dye.mat", "w", userblock_size=512) as file:
        file.update(x=X[None], y=Y[None], t=T[None])
        frames = [file.create_dataset(f"#refs#/{k}", data=own.reshape(4, 4).T).ref for k, own in enumerate(VALUES)]
        file.create_dataset("c", data=[frames], dtype=h5py.ref_dtype)
    with (tmp_path / "dye.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    checked(tmp_path / "dye.mat")


@pytest.mark.parametrize("in_blocks", [False, True])
def test_tecplot_with_unstated_packing_and_a_static_zone(tmp_path, in_blocks):
    text = "VARIABLES=x y c\n"
    for strand, time, values in [(0, 0, VALUES[0] * 0), *zip([1] * 4, T, VALUES)]:
        table = np.array([*POINTS.T, values])
        text += f"ZONE I=4 J=4 STRANDID={strand} SOLUTIONTIME={time}\n"
        text += rows(*(table.reshape(-1, 3).T if in_blocks else table))
    (tmp_path / "dye.dat").write_text(text)
    assert checked(tmp_path / "dye.dat").describe()["left_out"] == ["zone 1 (fixed in time)"]


def test_xdmf_functions_matter_only_when_chosen(tmp_path):
    def grid(time, values):
        item = f'<DataItem Dimensions="4 4">{rows(values)}</DataItem>'
        return f"""<Grid><Time Value="{time}"/><Topology Type="2DCoRectMesh" Dimensions="4 4"/>
            <Geometry Type="ORIGIN_DXDY"><DataItem>0 0</DataItem><DataItem>0.5 1</DataItem></Geometry>
            <Attribute Name="ink">{item}</Attribute>
            <Attribute Name="c"><DataItem ItemType="Function" Function="SQRT($0)">{item}</DataItem></Attribute>
            <Attribute Name="U" AttributeType="Vector">
            <DataItem ItemType="Function" Function="JOIN($0, $0*2, 0*$0)">{item}</DataItem></Attribute></Grid>"""

    grids = "".join(map(grid, T, VALUES))
    (tmp_path / "a.xmf").write_text(f'<Xdmf><Domain><Grid CollectionType="Temporal">{grids}</Grid></Domain></Xdmf>')
    assert checked(tmp_path / "a.xmf", array="ink").mesh(0)["U"][0].tolist() == [1, 2, 0]
    with pytest.raises(InputError, match="computes an array"):
        hfm_vtk.read(tmp_path / "a.xmf")


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [("a.res", b"\0", "CFX"), ("a.dat", b'(0 "fluent")', "Fluent"), ("a.hdf", b"\x0e\x03\x13\x01", "HDF4")],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, named):
    (tmp_path / name).write_bytes(content)
    for source in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=named):
            hfm_vtk.read(source)


@pytest.fixture
def paths(tmp_path):
    return lambda names: [tmp_path / f"{name}.tif" for name in names.split()]


@pytest.mark.parametrize(
    "names",
    ["a_-02 a_-01 a_00 a_01", "a-002 a-001 a0000 a0001", "a-1 a-2 a-3", "a a-1 a-2", "a_11-59-59 a_12-00-00"],
)
def test_one_run_in_order(paths, names):
    assert by_number(paths(names)[::-1]) == paths(names)
    check_one_run(paths(names))
    check_none_lost(paths(names), are_frames=True)


@pytest.mark.parametrize("names", ["t0_z0 t0_z1 t1_z0 t1_z1", "1/a1 1/a2 2/a1 2/a2", "C1-dye C2-dye", "a_Pos0 a_Pos1"])
def test_a_second_counter_is_refused(paths, names):
    with pytest.raises(InputError, match="more than one run"):
        check_one_run(paths(names), are_stacks="dye" in names or "Pos" in names)


@pytest.mark.parametrize("names", ["1 2 9", "t0.8 t0.9 t1.0 t1.2", "f1_10 f2_20 f4_40"])
def test_lost_frames_are_refused(paths, names):
    with pytest.raises(InputError, match="missing between"):
        check_none_lost(paths(names), are_frames=True)


@pytest.mark.parametrize(
    ("names", "times"),
    [("0.5/a 2/a", [0.5, 2]), ("postProcessing/1/a postProcessing/3/a", [1, 3]), ("1/a 3/a", []), ("t01 t02", [])],
)
def test_times_in_names(paths, names, times):
    assert list(times_in_names(paths(names)).values()) == times
