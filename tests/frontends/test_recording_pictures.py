"""A model's picture of a view, and the panels for views and for a camera's light."""

from dataclasses import replace

import numpy as np
import pytest
import seen_through as seen
from cli_runs import Shell
from PIL import Image

import hfm_vtk
from hfm_vtk.data.views import View
from hfm_vtk.model.light import Light
from hfm_vtk.model.projection import Projector

# From above the unit cube, with x to the right and y up. Its first column misses the cube.
PIXELS = np.indices((4, 5), np.float32)[::-1].transpose(1, 2, 0)
VIEW = View(
    np.array([[4, 0, 0, 0.5], [0, -4, 0, 3.5], [0, 0, 0, 1]]),
    PIXELS,
    np.array([0.1, 0.6, 7]),
    np.random.default_rng(0).random((3, 4, 5)),
)


def panels(figure):
    return {axes.get_title(): axes for axes in figure.axes}


def test_a_fitted_view_sums_the_dye_along_each_ray(model_3d):
    picture = replace(model_3d, views=(VIEW,)).project(0, 0.5)
    ray = np.c_[np.tile([0.625, 0.875], (200, 1)), np.linspace(*model_3d.region.bounds[2], 200)]
    expected = np.nanmean(model_3d.predict(ray, 0.5)["concentration"]) * np.ptp(ray[:, 2])
    assert picture[0, 3] == pytest.approx(expected, abs=0.01)
    assert not picture[:, 0].any()
    assert np.isnan(model_3d.project(VIEW, 7)).all()
    assert Projector(model_3d, VIEW).pair_near(6).time == 0.6


@pytest.mark.parametrize(("views", "message"), [((), "has no views"), ((VIEW,), "from 0 to 0")])
def test_a_view_that_the_model_lacks_is_refused(model_3d, views, message):
    with pytest.raises(hfm_vtk.InputError, match=message):
        replace(model_3d, views=views).project(1, 0.5)


def test_the_report_pairs_a_frame_with_the_fit_at_its_own_time(model_3d):
    shown = panels(hfm_vtk.report(replace(model_3d, views=(VIEW,))))
    fitted = model_3d.project(VIEW, 0.6)
    expected = {
        "View 1 at t = 0.6": VIEW.frames[1],
        "Fitted view 1": fitted,
        "Fitted − recorded": fitted - VIEW.frames[1],
    }
    for title, picture in expected.items():
        np.testing.assert_allclose(shown[title].images[0].get_array(), picture)


def test_a_tomography_is_not_shown_as_measured_dye(model_3d, tmp_path):
    path = seen.write_views(tmp_path, [seen.camera(0)])
    titles = "".join(panels(hfm_vtk.plot(model_3d, time=0.2, snapshots=hfm_vtk.read(path, dt=0.05, region=[0, 1] * 3))))
    assert "View 1 at t = 0.2" in titles
    assert "Measured" not in titles


def test_the_report_shows_the_light_and_what_was_left_out(model_2d):
    gain, left_out = np.zeros((2, 6, 4))
    gain[5, 1], left_out[2, 3] = np.log(0.5), 1
    light = Light(np.zeros(3), np.eye(3)[:2], 0.2, gain, left_out, np.arange(2.0), np.log([1.1, 0.9]))
    smooth = {**model_2d.windows[0].networks, "lighting": model_2d.windows[0].networks["dye"]}
    record = {**model_2d.record, "recording": [r"flicker of $\frac$"]}
    page = hfm_vtk.report(replace(model_2d, light=light, record=record))
    shown = panels(page)
    assert shown["Light"].images[0].get_array()[1, 5] == pytest.approx(50)
    assert shown["Left out"].images[0].get_array()[3, 2] == 100
    np.testing.assert_allclose(shown["Flicker"].lines[0].get_ydata(), [10, -10])
    assert any(record["recording"][0] in text.get_text() for area in page.subfigs for text in area.texts)
    learnt = hfm_vtk.report(replace(model_2d, light=light, windows=[replace(model_2d.windows[0], networks=smooth)]))
    assert panels(learnt)["Light"].images[0].get_array()[:, :5].std() > 1


def test_the_plot_command_makes_what_the_extension_names(model_file, tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    shell.output_of("plot -o a.png --time 0.3 --field pressure", model_file)
    shell.output_of("plot -o a.gif --times 0,1", model_file)
    assert (Image.open(tmp_path / "a.png").format, Image.open(tmp_path / "a.gif").n_frames) == ("PNG", 2)
    for options, words in (
        ("-o b.avi", ".jpg or .gif"),
        ("-o b.gif --time 0", "for a figure"),
        ("-o b.png --fps 3", "for a film"),
        ("-o b.png --dt 1", "how to read an INPUT"),
    ):
        assert words in shell.refusal_of(f"plot {options}", model_file)
