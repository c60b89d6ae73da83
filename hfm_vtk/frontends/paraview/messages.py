"""What the user is told, in ParaView's message window and in the panel's words."""

from __future__ import annotations

import re

from paraview import print_error, print_warning
from vtkmodules.vtkCommonCore import vtkOutputWindow

from . import ranks

_LABELS = {"dt": "Time Step", "t0": "First Time"}
_OPTION = re.compile(r"(?:\b\w+=\w* or )?(?<![\w/.-])--([a-z][a-z0-9-]*)")


def in_panel_words(text: object) -> str:
    """The package's messages name the command line's options. The panel has them under their labels."""
    words = str(text).replace("--viscosity (in Python, with_viscosity)", "it as Stress Viscosity")
    return _OPTION.sub(lambda found: _LABELS.get(found[1], found[1].replace("-", " ").title()), words)


class Voice:
    """Speaks for one filter, once for all MPI ranks."""

    def __init__(self, title: str) -> None:
        self._title = title

    def say(self, text: object) -> None:
        self.go_on(f"{self._title}: {text}")

    def go_on(self, text: object) -> None:
        if ranks.is_first():
            window = vtkOutputWindow.GetInstance()
            mode = window.GetDisplayMode()
            window.SetDisplayModeToAlwaysStdErr()  # A batch job's log gets standard output only at the end.
            for line in in_panel_words(text).splitlines():  # The message window lists only first lines.
                window.DisplayText(f"{line}\n")
            window.SetDisplayMode(mode)

    def warn(self, text: object) -> None:
        if ranks.is_first():
            print_warning(self._titled(text))

    def complain(self, text: object) -> None:
        if ranks.is_first():
            print_error(self._titled(text))

    def _titled(self, text: object) -> str:
        return f"{self._title}: {in_panel_words(text)}"
