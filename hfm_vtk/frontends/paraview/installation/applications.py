"""Finding the user's ParaViews, and asking them questions through pvpython."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ....core.errors import InputError

_PATIENCE = 300  # seconds; a first start can be slow while a virus scanner or macOS inspects the program
# Where the two programs lie in a folder of programs, an installation, a conda environment or a macOS bundle.
_FOLDERS = (".", "bin", "Library/bin", "Contents/MacOS", "Contents/bin", "../bin", "../MacOS")
_PROBE = """
import paraview, site
answer = {
    "version": paraview.__version_full__,
    "python": sys.version_info[:2],
    "user_site": site.getusersitepackages(),
    "reads_user_site": bool(site.ENABLE_USER_SITE),
}
"""


class ParaView(NamedTuple):
    window: Path  # the program that shows the window, which names its plugin list in the settings
    pvpython: Path | None


class Facts(NamedTuple):
    version: str
    python: tuple[int, ...]
    user_site: Path
    reads_user_site: bool

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(int(number) for number in re.findall(r"\d+", self.version)[:2])


def find_paraviews(chosen: Path | None = None) -> list[ParaView]:
    """Every ParaView on the PATH or in a usual place, or else the one at `chosen`: a program or its folder."""
    places = _usual_places() if chosen is None else [chosen.resolve().parent if chosen.is_file() else chosen]
    found = list(dict.fromkeys(filter(None, map(_paraview_in, places))))
    if chosen and not found:
        raise InputError(f"There is no ParaView at {chosen}. Give --paraview the paraview program or its folder.")
    return found


def _usual_places() -> Iterator[Path]:
    yield from (Path(folder) for folder in os.get_exec_path() if Path(folder).is_absolute())
    yield Path(sys.prefix)
    home = Path.home()
    if (environments := home / ".conda" / "environments.txt").is_file():
        yield from (Path(line) for line in os.fsdecode(environments.read_bytes()).splitlines() if line)
    parents = [home, home / "opt", home / "Applications", Path("/opt"), Path("/usr/local"), Path("/Applications")]
    parents += [Path(os.environ[name]) for name in ("PROGRAMFILES", "LOCALAPPDATA") if name in os.environ]
    for parent in parents:
        yield from sorted(parent.glob("[Pp]ara[Vv]iew*"))


def _paraview_in(place: Path) -> ParaView | None:
    if (window := _program(place, "paraview")) is None:
        return None
    window = window.resolve()
    # In Kitware's Linux builds, paraview only launches paraview-real.
    return ParaView(_program(window.parent, "paraview-real") or window, _program(window.parent, "pvpython"))


def _program(place: Path, name: str) -> Path | None:
    paths = (place / folder / f"{name}{ending}" for folder in _FOLDERS for ending in ("", ".exe"))
    return next((path for path in paths if os.access(path, os.X_OK) and path.is_file()), None)


def probe(paraview: ParaView) -> Facts:
    answer = ask(paraview, _PROBE)
    return Facts(answer["version"], tuple(answer["python"]), Path(answer["user_site"]), answer["reads_user_site"])


def ask(paraview: ParaView, script: str, **given: str) -> dict[str, Any]:
    """Run a script that reads `given` and sets `answer`. What ParaView printed is added to it as "printed"."""
    if paraview.pvpython is None:
        raise InputError(
            f"{paraview.window} has no pvpython beside it, so it cannot run Python plugins. "
            "On Debian or Ubuntu install python3-paraview; elsewhere use a build from paraview.org."
        )
    lines = "import json, sys", "given = json.loads(sys.argv[1])", script, "json.dump(answer, open('answer', 'w'))"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "question.py").write_text("\n".join(lines), encoding="utf-8")
        try:
            printed = subprocess.run(
                [paraview.pvpython, "--dr", "question.py", json.dumps(given)],
                cwd=folder,
                env={"OMPI_MCA_ess_singleton_isolated": "1", **os.environ},  # Open MPI then starts no daemon.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_PATIENCE,
            ).stdout
            if Path(folder, "answer").exists():
                return {**json.loads(Path(folder, "answer").read_bytes()), "printed": printed}
        except (OSError, subprocess.TimeoutExpired) as error:
            printed = str(error)
    raise InputError(
        f"{paraview.pvpython} failed: {last_line(printed)}. "
        "Make sure that it starts from this terminal, with no other Python's packages on PYTHONPATH."
    )


def last_line(printed: str) -> str:
    """The line of a failed program's output that is most likely to name the cause."""
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    exceptions = [line for line in lines if re.match(r"[\w.]+Error: ", line)]
    return (exceptions or lines or ["no message"])[-1].rstrip(".")
