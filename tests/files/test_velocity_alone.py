"""Measured velocities with no dye."""

import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell
from exact_flows import pools_of

import hfm_vtk
from hfm_vtk.synthetic import exact

FLOW = exact.shallow_vortices(drag=0)
X, Y = np.indices((16, 16)).reshape(2, -1) / 15


def piv(noise=0.0):
    """Rows of t, x, y, u and v, with stray vectors and a shadow if there is noise."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([np.c_[time + 0 * X, X, Y, *FLOW.velocity(X, Y, time)] for time in exact.TIMES])
    if noise:
        rows[:, 3:] += noise * rng.standard_normal((len(rows), 2))
        rows[rng.random(len(rows)) < 0.03, 3:] += (4, -3)
        rows[(np.abs(rows[:, 1] - 0.5) < 0.1) & (rows[:, 2] > 0.6), 3:] = np.nan
    return rows


def test_noisy_piv_gives_a_clean_flow_and_its_pressure_also_in_a_shadow(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    np.savetxt("piv.csv", piv(0.04), delimiter=",", header="t,x,y,u,v", comments="")
    shell.output_of("convert --velocity piv.csv -o flow.pvd --viscosity 0.01 --steps 500")
    model = hfm_vtk.load("flow.hfm")
    velocity, pressure = FLOW.errors(model.predict)
    assert velocity < 0.05 and pressure < 0.15  # the noise is 10% of the speed
    assert 0.3 < model.describe()["expected_error"] / velocity < 5
    written = pv.get_reader("flow.pvd").read()[0].point_data
    assert np.isfinite(written["pressure"]).all() and "concentration" not in written
    assert "of the speed" in shell.output_of("info flow.hfm")
    shell.output_of("report flow.hfm -o report.png")
    hfm_vtk.plot(model, "flow.png")
    assert "needs a concentration" in shell.refusal_of("fit --velocity piv.csv -o b.hfm --diffusivity 1")
    assert "--velocity" in shell.refusal_of("fit -o b.hfm")


def test_a_packed_file_and_timeless_steps_give_what_a_table_gives(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    rows = piv(0.04)
    for step, own in enumerate(np.split(rows, len(exact.TIMES))):
        np.savetxt(f"piv_{step}.csv", own[:, 1:], delimiter=",", header="x,y,u,v", comments="")
    shell.output_of("pack --velocity piv_*.csv --dt 0.05 -o cloud.npz")
    tables = [
        pools_of(snapshots).tables[0][0].table
        for snapshots in (hfm_vtk.read("cloud.npz"), hfm_vtk.read(velocity=dict(zip("txyuv", rows.T))))
    ]
    for name in ("inputs", "values"):
        np.testing.assert_allclose(*(getattr(table, name) for table in tables), atol=1e-4)


def test_tracked_particles_cover_the_field_that_they_cross():
    t, x, y = np.repeat(exact.TIMES, 100), *np.random.default_rng(0).random((2, 2100))
    u, v = FLOW.velocity(x, y, t)
    region = hfm_vtk.read(velocity={"t": t, "x": x, "y": y, "u": u, "v": v}).region
    assert not region.moves
    assert region.contains(0.9 * exact.POINTS + [0.05, 0.05, 0], 0.3).all()


def test_one_component_is_not_enough():
    with pytest.raises(hfm_vtk.InputError, match="lacks a component"):
        hfm_vtk.read(velocity=dict(zip("txyu", piv().T)))
