"""No command costs a finished fit, reads our results as data, or ends over its own messages."""

import errno
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import pyvista as pv
from cli_runs import FLUID, Shell, save_dye

import hfm_vtk
from hfm_vtk.core import atomic
from hfm_vtk.data import store
from hfm_vtk.files.writing import write_series
from hfm_vtk.frontends.cli import main
from hfm_vtk.frontends.paraview.background import program
from hfm_vtk.frontends.paraview.installation import installer
from hfm_vtk.frontends.paraview.installation.applications import Facts
from hfm_vtk.frontends.progress import ProgressDisplay
from hfm_vtk.training.settings import Settings

OPTIONS = f"{FLUID} --steps 3"


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    save_dye(times=(0.0, 0.1, 0.2))
    return shell


@pytest.fixture
def during_fit(monkeypatch, model_2d):
    """Fits take no time, are known by their seed, and do what is put in this list."""
    actions = []

    def fit(snapshots, seed, **_):
        while actions:
            actions.pop()()
        return replace(model_2d, record={**model_2d.record, "seed": seed})

    monkeypatch.setattr(hfm_vtk, "fit", fit, raising=False)
    return actions


def seeds():
    return {path.name: hfm_vtk.load(path).record["seed"] for path in Path().glob("*.hfm")}


@pytest.mark.usefixtures("during_fit")
def test_a_model_is_replaced_only_by_the_command_that_names_it(shell):
    for seed in (1, 2):
        shell.output_of(f"convert dye.pvd -o flow.pvd {OPTIONS} --seed {seed}")
    assert seeds() == {"flow.hfm": 2}
    assert "kept as flow.earlier-1.hfm" in shell.run(f"convert dye.pvd -o flow.csv {OPTIONS} --seed 3")[2]
    shell.output_of(f"fit dye.pvd -o flow.hfm {OPTIONS} --seed 4 --dt 0.3 --resume")
    shell.output_of(f"fit dye.pvd -o flow.hfm {OPTIONS} --seed 5")
    assert seeds() == {"flow.hfm": 5, "flow.earlier-1.hfm": 2, "flow.earlier-2.hfm": 3}
    shell.output_of("pack dye.pvd -o cloud.npz")
    for name in ("flow.pvd", "new.vtu", "cloud.npz"):
        assert "convert" in shell.refusal_of(f"fit dye.pvd -o {name} {OPTIONS}")


def test_a_rewritten_input_fails_the_command_and_costs_no_model(shell, during_fit):
    shell.output_of(f"convert dye.pvd -o flow.pvd {OPTIONS} --seed 1")
    during_fit.append(save_dye)
    status, _, err = shell.run(f"convert dye.pvd -o flow.pvd {OPTIONS} --seed 2")
    assert status == 1
    assert "has changed" in err
    assert seeds() == {"flow.hfm": 2, "flow.earlier-1.hfm": 1}


def test_a_second_fit_to_the_same_model_is_refused(shell, during_fit):
    refusals = []
    during_fit.append(lambda: refusals.append(shell.refusal_of(f"convert dye.pvd -o flow.csv {OPTIONS}")))
    shell.output_of(f"fit dye.pvd -o flow.hfm {OPTIONS}")
    assert "Another fit" in refusals[0]
    assert not list(Path().glob(".*"))


def test_drawing_notices_other_values_but_not_a_file_that_was_only_touched(shell, monkeypatch):
    monkeypatch.setattr(store, "CACHE_BYTES", 0)
    samples = hfm_vtk.read("dye.pvd").samples
    save_dye(times=(0.0, 0.15, 0.2))
    samples.draw(0, 10)
    with pytest.raises(hfm_vtk.InputError, match="has changed"):
        samples.draw(1, 10)


@pytest.mark.parametrize("name", ["dye.vtu", "flow.pvd", "flow.xdmf", "flow.vtkhdf", "flow.npz", "flow.csv"])
def test_our_results_are_not_read_with_the_data_beside_them(shell, model_2d, name):
    meshes = [pv.read(path) for path in sorted(Path().glob("*.vtu"))]
    for path in list(Path().iterdir()):
        path.unlink()
    suffix = Path(name).suffix if name.endswith((".vtkhdf", ".csv")) else ".vtu"
    for step, mesh in enumerate(meshes):
        if suffix == ".csv":
            rows = (f"{x},{y},{dye}\n" for (x, y, _), dye in zip(mesh.points, mesh["dye"]))
            Path(f"dye_{step}.csv").write_text("x,y,dye\n" + "".join(rows))
        else:
            mesh.save(f"dye_{step}{suffix}")
    data = set(Path().iterdir())
    write_series(name, [0, 0.1], lambda step: model_2d.sample(meshes[step], 0.1, ["velocity", "valid"]))
    for source in (".", "*", [path for path in Path().iterdir() if path.is_file()]):
        assert set(hfm_vtk.read(source, dt=1).sources) == data


def test_two_runs_with_the_same_numbers_are_refused(shell):
    for step in range(3):
        Path(f"dye_{step:04d}.vtu").copy(f"dye_{step}.vtu")
    assert "two runs" in shell.refusal_of("info dye_*.vtu --dt 1")


@pytest.mark.usefixtures("during_fit")
@pytest.mark.parametrize("kind", ["pipe", "full", "closed", "absent"])
def test_standard_error_that_takes_nothing_ends_nothing(shell, monkeypatch, kind):
    if kind == "full" and not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, Path("/dev/full" if kind == "full" else os.devnull).open("w") as device:
        if kind == "closed":
            device.close()
        monkeypatch.setattr(sys, "stderr", {"pipe": pipe, "absent": None}.get(kind, device))
        if kind != "full":
            ProgressDisplay(Settings(), shown=True).say("Fitting")
        assert main(f"fit dye.pvd -o flow.hfm {OPTIONS}".split()) == 0


def test_every_damaged_model_is_refused_in_words(model_file, tmp_path):
    whole, path = model_file.read_bytes(), tmp_path / "damaged.hfm"
    entry = whole.index(b"PK\x01\x02")
    # The version that is needed, the flags for encryption and patches, and the method of packing.
    for place, value in [(6, 255), (8, 1), (8, 32), (10, 12), (10, 14), (10, 93), (10, 99)]:
        path.write_bytes(whole[: entry + place] + bytes([value]) + whole[entry + place + 1 :])
        with pytest.raises(hfm_vtk.InputError):
            hfm_vtk.load(path)


def test_windows_is_given_time_to_close_a_file(model_2d, tmp_path, monkeypatch):
    in_use, rename = PermissionError(errno.EACCES, "Access is denied"), Path.replace
    in_use.winerror, refusals = 5, [in_use] * 2

    def refusing(source, target):
        if refusals:
            raise refusals.pop()
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    model_2d.save(tmp_path / "flow.hfm")
    refusals.append(in_use)
    monkeypatch.setattr(atomic, "PATIENCE", -1)
    with pytest.raises(hfm_vtk.InputError, match="has it open"):
        model_2d.save(tmp_path / "flow.hfm")


def test_windows_leaves_patterns_to_the_readers(monkeypatch):
    asked = {}
    monkeypatch.setattr("click.Command.main", lambda *_, **keywords: asked.update(keywords))
    main([])
    assert asked["windows_expand_args"] is False


def test_results_are_not_made_in_a_private_folder(shell):
    modes = set()

    def mesh_at(step):
        modes.update(folder.stat().st_mode for folder in Path().glob(".hfm-vtk-*"))
        return pv.read("dye_0000.vtu")

    write_series("flow.vtu", [0], mesh_at)
    Path("usual").mkdir()
    assert modes == {Path("usual").stat().st_mode}


def test_paraviews_command_line_does_not_grow_with_the_frames(monkeypatch):
    commands, names = [], [f"frame {number} é.png" for number in range(2000)]
    monkeypatch.setattr(program, "training_python", lambda: Path(sys.executable))
    monkeypatch.setattr(program.subprocess, "Popen", lambda command, **_: commands.append(command))
    run = program.Program()
    run.start(["pack", *names], {"dt": 1})
    run._running.clear()
    assert len(" ".join(commands[0])) < 1000
    assert json.loads((run.folder / program.ARGUMENTS).read_bytes()) == ["pack", "--dt=1", "--", *names]


@pytest.mark.parametrize(
    ("version", "name"), [("5.13.0-RC2", "5.13.0"), ("5.12.1-412-g1a2b3c", "5.12.1"), ("6.0.0-RC1", "")]
)
def test_a_release_candidate_has_the_settings_of_its_release(version, name):
    assert installer._settings_file(Facts(version, (3, 12), Path(), True)).name == f"ParaView{name}.ini"
