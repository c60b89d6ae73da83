"""hfm-vtk demo."""

import json
from pathlib import Path

from cli_runs import Shell
from matplotlib.image import imread

import hfm_vtk


def test_the_demo_reports_its_true_error_and_spares_the_users_files(tmp_path, monkeypatch, capfd):
    shell = Shell(tmp_path, monkeypatch, capfd)
    Path("mine/hfm-demo").mkdir(parents=True)
    own = [Path("mine/dye.pvd"), Path("mine/hfm-demo/demo.png")]
    for file in own:
        file.write_text("my own")

    printed = shell.output_of("demo mine --steps 20 --anyway")

    assert [file.read_text() for file in own] == ["my own"] * 2
    folder = Path("mine/hfm-demo-2")
    snapshots = hfm_vtk.read(folder / "dye.pvd")
    assert {path.suffix for path in snapshots.sources} == {".pvd", ".vtu"}
    errors = json.loads(shell.output_of("compare --json --anyway", folder / "flow.hfm", folder / "truth.pvd"))
    assert (errors["times"], errors["coverage"]) == (len(snapshots), 1)
    assert f"velocity error       {errors['velocity']:.2%}" in printed
    assert imread(folder / "demo.png").std() > 0.1
