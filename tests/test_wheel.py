"""The package as users install it: from a wheel, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent


def test_the_installed_wheel_holds_the_plugin(tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, CHECKOUT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--target", site, wheel], check=True)

    printed = subprocess.check_output(
        [sys.executable, "-m", "hfm_vtk", "plugin", "--path"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        text=True,
    )
    plugin = Path(printed.rstrip("\n"))
    assert plugin.is_relative_to(site.resolve())
    assert "HFMFlow" in plugin.read_text(encoding="utf-8")
