"""The PyVista accessor, the pictures, the report and what a notebook shows."""

import subprocess
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
import pyvista as pv
from cli_runs import Shell, unit_square
from exact_flows import drifting_vortices, exact_snapshots
from PIL import Image

import hfm_vtk
from hfm_vtk import InputError


def value_at(axes, across, up):
    image = axes.images[0]
    (left, right, bottom, top), (rows, columns) = image.get_extent(), image.get_array().shape
    return image.get_array()[
        int((up - bottom) / (top - bottom) * rows), int((across - left) / (right - left) * columns)
    ]


def texts(page):
    return "\n".join(text.get_text() for area in page.subfigs for text in area.texts)


def test_the_accessor_needs_no_import(model_file):
    script = "import sys, pyvista; print(*pyvista.Plane().hfm.sample(sys.argv[1], 0.5, 'pressure').point_data)"
    assert "pressure" in subprocess.check_output([sys.executable, "-c", script, model_file], text=True)


def test_the_accessor_samples_meshes_and_blocks(model_2d):
    mesh = unit_square()
    expected = model_2d.predict(mesh.points, 0.5)["velocity"]
    np.testing.assert_array_equal(mesh.hfm.sample(model_2d, 0.5)["velocity"], expected)
    np.testing.assert_array_equal(pv.MultiBlock([mesh]).hfm.sample(model_2d, 0.5)[0]["velocity"], expected)
    assert not mesh.point_data


def test_the_picture_shows_each_value_in_its_place(model_2d, tmp_path):
    figure = hfm_vtk.plot(model_2d, tmp_path / "a.png", time=0.3, snapshots=exact_snapshots(2), field="pressure")
    point = np.array([[0.8, 0.25, 0]])
    assert value_at(figure.axes[0], 0.8, 0.25) == pytest.approx(drifting_vortices(point, 0.3, 2)[0][0])
    assert value_at(figure.axes[1], 0.8, 0.25) == pytest.approx(model_2d.predict(point, 0.3)["pressure"][0], abs=3e-3)
    assert Image.open(tmp_path / "a.png").width > 1000


def test_a_3d_flow_is_cut_through_the_chosen_point(model_3d):
    point = np.array([0.8, 0.3, 0.6])
    panels = hfm_vtk.plot(model_3d, time=0.5, through=point).axes[:3]
    dye = model_3d.predict([point], 0.5)["concentration"][0]
    for axes in panels:
        across, up = point[["xyz".index(axes.get_xlabel()), "xyz".index(axes.get_ylabel())]]
        assert value_at(axes, across, up) == pytest.approx(dye, abs=0.03)


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_a_film_has_a_different_frame_for_each_time(model_2d, tmp_path, name):
    with av.open(hfm_vtk.animate(model_2d, tmp_path / name, times=[0, 0.5, 1])) as film:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in film.decode(video=0)]
    assert len(frames) == 3
    assert abs(frames[0] - frames[2]).mean() > 5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("a.avi", {}, ".gif or .mp4"), ("a.gif", {"times": [2]}, "from 0 to 1"), ("a.gif", {"field": "p"}, "pressure")],
)
def test_a_film_that_cannot_be_made_leaves_nothing(model_2d, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        hfm_vtk.animate(model_2d, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_report_command_writes_the_page_and_the_history(model_2d, model_file, tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    assert ".csv" in shell.refusal_of("report -o page.pdf --history h.txt", model_file)
    shell.output_of("report -o page.pdf --history h.csv", model_file)
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")
    table = np.genfromtxt(tmp_path / "h.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["momentum"], model_2d.history["momentum"])


def test_a_models_own_text_stays_text(model_2d):
    warning = r"<script> costs $\frac$"
    model = replace(model_2d, record={**model_2d.record, "warnings": [warning], "expected_error": 0.123})
    assert "&lt;script&gt;" in model._repr_html_()
    assert "<script" not in model._repr_html_()
    page = hfm_vtk.report(model)
    assert warning in texts(page)
    assert "12.3%" in texts(page)
    assert page._repr_png_().startswith(b"\x89PNG")


def test_the_report_of_an_unfinished_fit_claims_no_error(model_2d):
    record = {**model_2d.record, "finished": False, "done": 0.4, "expected_error": None, "warnings": []}
    page = hfm_vtk.report(replace(model_2d, record=record))
    assert "unfinished: 40%" in texts(page)
    assert "No warnings" not in texts(page)
    assert not any(axes.images for axes in page.axes)
