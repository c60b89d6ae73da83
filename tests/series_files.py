"""Small series of a known field, for the tests of reading."""

import numpy as np
import pytest
import pyvista as pv

from hfm_vtk import InputError, read

TIMES = [0.0, 0.1, 0.3]


def dye(points, time):
    """Linear in space, so that it is exact at a slab's mid-plane, and with no symmetry."""
    return np.asarray(points, float) @ [1.0, 2.3, -0.7] + 5 * time + 10


def box(*dimensions, origin=(0, 0, 0)):
    return pv.ImageData(dimensions=dimensions, spacing=(0.5, 0.25, 0.125), origin=origin)


def dyed(mesh, time, at="point", name="c"):
    mesh = mesh.copy()
    if at == "point":
        mesh.point_data[name] = dye(mesh.points, time)
    else:
        mesh.cell_data[name] = dye(mesh.cell_centers().points, time)
    return mesh


def write_pvd(folder, entries, name="run.pvd"):
    """Entries are (time, file) or (time, file, part)."""
    rows = [f'<DataSet timestep="{t}" part="{part[0] if part else 0}" file="{file}"/>' for t, file, *part in entries]
    path = folder / name
    path.write_text(f'<VTKFile type="Collection"><Collection>{"".join(rows)}</Collection></VTKFile>', "utf-8")
    return path


def write_series(folder, mesh, suffix, at="point", times=TIMES, **options):
    for step, time in enumerate(times):
        dyed(mesh, time, at).save(folder / f"step_{step}{suffix}", **options)
    return write_pvd(folder, [(time, f"step_{step}{suffix}") for step, time in enumerate(times)])


def read_steps(make, **options):
    return read([make(time) for time in TIMES], times=TIMES, **options)


def assert_dye(snapshots, count, dimension, times=TIMES):
    assert snapshots.times == pytest.approx(times)
    assert snapshots.dimension == dimension
    assert snapshots.counts.tolist() == [count] * len(times)
    for time, points, concentration in snapshots:
        assert concentration == pytest.approx(dye(points, time), abs=1e-4)
        assert snapshots.region.contains(points, time).all()


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read(source, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
