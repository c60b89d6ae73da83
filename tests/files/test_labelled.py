"""xarray and NetCDF, in and out, and the MATLAB writer that shares their layout."""

import numpy as np
import pytest
import pyvista as pv
import xarray as xr
from scipy.io import loadmat

from hfm_vtk import InputError, load, read
from hfm_vtk.files.writing import write_series

TIMES, AXIS = np.array([0, 0.25, 0.75]), np.arange(6.0)
DYE = xr.DataArray(
    np.sin(TIMES[:, None, None] + 0.5 * AXIS + 0.2 * AXIS[::-1, None]), {"time": TIMES, "y": AXIS[::-1], "x": AXIS}
)
DURATIONS = (TIMES * 1000).astype("m8[ms]")


def dye(points, time):
    return np.sin(time + points @ [0.5, 0.2, 0.1])


def assert_dye(snapshots, counts=(36, 36, 36)):
    assert snapshots.times == pytest.approx(TIMES)
    for own, count in zip(snapshots, counts):
        assert len(own.points) == count
        assert own.concentration == pytest.approx(dye(own.points, own.time), abs=1e-3)


FORMS = {
    "time between x and y": DYE.transpose("x", "time", "y"),
    "durations": DYE.assign_coords(time=DURATIONS),
    "dates": DYE.assign_coords(time=np.datetime64("2024-02-29") + DURATIONS).rename(time="when"),
    "axes by attribute": DYE.rename(x="e", y="n").assign_coords(
        e=("e", AXIS, {"axis": "X"}), n=("n", AXIS[::-1], {"axis": "Y"})
    ),
    "stations": DYE.stack(station=("x", "y")).reset_index("station").T,
}


@pytest.mark.parametrize("form", FORMS)
def test_dimensions_go_by_name(tmp_path, form):
    dataset = xr.Dataset({"dye": FORMS[form], "pressure": -FORMS[form]})
    dataset.to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    for source in (FORMS[form], dataset, tmp_path / "a.nc"):
        assert_dye(read(source))


def test_classic_netcdf_with_packed_values_and_a_calendar_of_its_own(tmp_path):
    clock = ("time", TIMES / 60, {"units": "minutes since 0001-02-30", "calendar": "360_day"})
    packing = {"dtype": "i2", "scale_factor": 1e-4, "_FillValue": -32000}
    data = DYE.where(DYE.x > 0).assign_coords(time=clock).to_dataset(name="c")
    data.to_netcdf(tmp_path / "a.nc", engine="scipy", encoding={"c": packing})
    assert_dye(read(tmp_path / "a.nc"), (30, 30, 30))
    (tmp_path / "cut.nc").write_bytes((tmp_path / "a.nc").read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "cut.nc")


def test_a_file_for_each_date(tmp_path):
    for step in range(3):
        FORMS["dates"].rename(when="time")[step].to_netcdf(tmp_path / f"{9 - step}.nc", engine="h5netcdf")
    assert_dye(read(tmp_path))


def test_without_coordinates_it_is_frames_and_with_components_a_velocity():
    assert_dye(read(DYE.drop_vars(["x", "y"]).transpose("x", "y", "time"), pixel_size=1))
    [known] = read(velocity=xr.concat([DYE, -DYE], "component")).known
    assert known.velocity[:, 1] == pytest.approx(-dye(known.points, known.times))


@pytest.mark.parametrize("extension", [".nc", ".mat"])
@pytest.mark.parametrize("kind", ["plane", "box", "turned", "moving"])
def test_what_is_written_is_read(tmp_path, extension, kind):
    def mesh_at(step):
        mesh = pv.ImageData(dimensions=(6, 4, 5 if kind == "box" else 1)).cast_to_structured_grid()
        mesh = mesh.rotate_z({"turned": 20, "moving": step}.get(kind, 0))
        mesh["1 odd/name"] = mesh["concentration"] = dye(mesh.points, TIMES[step])
        mesh["velocity"], mesh["velocity_gradient"] = mesh.points, np.tile(np.arange(9.0), (mesh.n_points, 1))
        return mesh

    path = write_series(tmp_path / f"flow{extension}", TIMES, mesh_at)
    assert_dye(read(path), [mesh_at(0).n_points] * 3)
    if kind == "box" and extension == ".mat":
        assert [loadmat(path)[f"velocity_{axis}"][1, 2, 3, 0] for axis in "xyz"] == [2, 1, 3]
    elif kind == "box":
        written = xr.load_dataset(path)
        assert written.velocity.sel(x=2, y=1, z=3, time=0).values.tolist() == [2, 1, 3]
        assert written.velocity_gradient.isel(component=1, derivative=2).mean() == 5


def test_a_model_as_a_dataset(request):
    model = load(request.config.rootpath / "tests/stored/format1_2d.hfm")
    time = model.times[1]
    whole = model.to_xarray(times=[time], fields=["velocity", "velocity_gradient"])
    assert whole.velocity.ndim == 4 and whole.velocity.notnull().any()
    part = whole.isel({name: slice(30, 33) for name in whole.velocity.dims[1:3]})
    xr.testing.assert_allclose(model.to_xarray(part, [time], ["velocity", "velocity_gradient"]), part, atol=1e-5)
    one = part.isel(dict.fromkeys(whole.velocity.dims[:3][1:], 1))
    listed = model.to_xarray([[one.x, one.y, one.z]])
    assert listed.velocity.sel(time=time).values == pytest.approx(one.velocity.values, abs=1e-5)
