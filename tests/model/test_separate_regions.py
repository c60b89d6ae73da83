"""Nothing ties together the pressures of parts that do not touch."""

from dataclasses import replace

import numpy as np
import pytest
import pyvista as pv
from stand_ins import TIMES, VISCOSITY, Formulas, box, circle, snapshots_on

import hfm_vtk
from hfm_vtk.data.reference import Reference
from hfm_vtk.model.comparison import compare
from hfm_vtk.model.pressure import PressureScale

CENTRES = np.array([[0.5, 0.5, 0], [2.5, 0.5, 0]])


def region_of(mesh, **options):
    return snapshots_on(mesh, TIMES[[0, -1]], **options).region


def model_on(region):
    flow = Formulas(lambda *_: (0, 0, 0), lambda x, y, z, t: x + 100 * (x > 1.5), lambda *_: 0)
    return hfm_vtk.Model(region, TIMES, [flow], {"viscosity": VISCOSITY}, {})


def two_boxes(*depth):
    return box(0, 1, 0, 1, *depth) + box(2, 3, 0, 1, *depth)


def masked_grid(keep):
    grid = pv.ImageData(dimensions=(61, 21, 1), spacing=[0.05] * 3)
    grid["dye"] = np.where(keep(*grid.points.T[:2]), grid.points.sum(1), np.nan)
    return hfm_vtk.read([grid, grid.copy()], times=[0, 1]).region


def cloud():
    points = (box(0, 1, 0, 1, points=40) + box(2, 3, 0, 1, points=40)).points
    return hfm_vtk.Snapshots.from_arrays([0, 1], points, [points[:, 0], points[:, 1]]).region


def arch():
    return box(0, 3, 0, 3, points=7).remove_cells([2, 3, 8, 9, 14, 15, 20, 21])


APART = {
    "meshes": lambda: region_of(two_boxes()),
    "volumes": lambda: region_of(two_boxes(-0.5, 0.5)),
    "mask": lambda: masked_grid(lambda x, y: abs(x - 1.5) > 0.49),
    "cloud": cloud,
    "cut": lambda: region_of(arch(), region=[0, 3, 0, 1]),
}
TOGETHER = {
    "arch": lambda: region_of(arch()),
    "hole": lambda: region_of(box(0, 3, 0, 3, points=4).remove_cells([4])),
    "blocks": lambda: region_of(box(0, 1, 0, 1).merge(box(1, 3, 0, 1, points=6), merge_points=False)),
    "neck": lambda: masked_grid(lambda x, y: (abs(x - 1.5) > 0.49) | (y < 0.07)),
    "speck": lambda: masked_grid(lambda x, y: (x < 2) | ((x > 2.92) & (y < 0.07))),
}


@pytest.mark.parametrize("kind", APART)
def test_each_part_has_its_own_zero_and_no_point_gives_both(kind):
    model = model_on(APART[kind]())
    np.testing.assert_allclose(model.predict(CENTRES, 0.5)["pressure"], 0, atol=0.03)
    with pytest.raises(hfm_vtk.InputError, match="do not touch"):
        model.with_pressure(pressure_reference=CENTRES[0])


@pytest.mark.parametrize("kind", TOGETHER)
def test_what_hangs_together_has_one_zero(kind):
    assert TOGETHER[kind]().pieces(0).count == 1


def test_an_island_in_a_hole_is_a_part_of_its_own():
    ring = box(0, 5, 0, 5, points=6).remove_cells([6, 7, 8, 11, 13, 16, 17, 18])
    pieces = region_of(ring).pieces(0)
    first, second, island = pieces.at(np.array([[0.5, 0.5, 0], [4.5, 4, 0], [2.5, 2.5, 0]]))
    assert first == second != island


def test_a_stored_reference_holds_in_its_own_part():
    model = replace(model_on(APART["meshes"]()), pressure_scale=PressureScale(None, (0.25, 0.5)))
    np.testing.assert_allclose(model.with_pressure(2).predict(CENTRES, 0.5)["pressure"], [0.5, 0], atol=0.01)


def test_only_a_force_that_needs_both_levels_is_refused():
    model = model_on(APART["meshes"]())
    left, right = (pv.Line((x, 0, 0), (x, 1, 0)) for x in (1, 2))
    np.testing.assert_allclose(model.force(left, 0.5), [0.5, 0, 0], atol=0.01)
    with pytest.raises(hfm_vtk.InputError, match="do not touch"):
        model.force(pv.MultiBlock([left, right]), 0.5)
    bodies = pv.MultiBlock([circle(0.2, centre) for centre in CENTRES])
    assert abs(model.force(bodies, 0.5)[0]) == pytest.approx(2 * np.pi * 0.2**2, rel=0.01)


def test_a_comparison_leaves_out_the_difference_between_parts():
    points = np.array(two_boxes().points, float)
    reference = Reference(time=0.5, points=points, fields={"pressure": points[:, 0]}, weights=np.ones(len(points)))
    assert compare(model_on(APART["meshes"]()), [reference]).errors["pressure"] < 1e-6
