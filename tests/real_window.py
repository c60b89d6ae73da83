"""Driving ParaView's real window under Xvfb: its own test player presses the buttons, and a probe tells what shows."""

import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress
from xml.sax.saxutils import quoteattr

from PIL import ImageGrab
from real_paraview import environment, program

from hfm_vtk.frontends.paraview.install import plugin_path

PANEL = "propertiesDock/propertiesPanel"
PROPERTIES = f"{PANEL}/scrollArea/qt_scrollarea_viewport/scrollAreaWidgetContents/PropertiesFrame/ProxyPanel"
APPLY = [(f"{PANEL}/Accept", "activate", "")]

# A timer of the window's own event loop: it falls silent if the window hangs.
PROBE = """
import json, os
from paraview.simple import *
from vtkmodules.util.numpy_support import vtk_to_numpy
LoadPlugin({plugin!r}, ns=globals())

def probe(*_):
    fit, view = FindSource("HFMFit1"), GetRenderViews()[0]
    if os.path.exists("command.py"):
        command = open("command.py").read()
        os.remove("command.py")
        exec(command, dict(globals(), fit=fit, view=view))
    # What the filter holds now. Asking the proxy would update it, and hide a view that does not refresh.
    outputs = [fit.GetClientSideObject().GetOutputDataObject(port) for port in (0, 1)] if fit else [None, None]
    if outputs[1] is None or not outputs[1].GetNumberOfRows():
        return
    velocity = outputs[0].GetPointData().GetArray("velocity")
    shown = [display for display in view.Representations if hasattr(display, "ColorArrayName") and display.Visibility]
    state = dict(
        status=outputs[1].GetValue(0, 0).ToString(),
        velocity=velocity and vtk_to_numpy(velocity).tolist(),
        colours=[display.ColorArrayName[1] for display in shown],
        scales=[display.LookupTable and display.LookupTable.RGBPoints[-4] for display in shown],
        times=list(GetTimeKeeper().TimestepValues),
    )
    with open("state.part", "w") as file:
        json.dump(state, file)
    os.replace("state.part", "state.json")

interactor = GetRenderViews()[0].GetInteractor()
interactor.AddObserver("TimerEvent", probe)
interactor.CreateRepeatingTimer(300)
"""


def opening(path):
    return [
        ("menubar", "activate", "menu_File"),
        ("menubar/menu_File", "activate", "actionFileOpen"),
        ("FileOpenDialog", "filesSelected", str(path)),
    ]


def adding_filter(name):
    return [("menubar", "activate", "menuFilters"), ("menubar/menuFilters/Alphabetical", "activate", name)]


def typing(**values):
    return [(f"{PROPERTIES}/{name}/DoubleLineEdit0", "set_string", str(value)) for name, value in values.items()]


class Window:
    def __init__(self, folder, process, display):
        self.folder, self.process, self.display = folder, process, display

    def messages(self):
        return (self.folder / "messages.txt").read_text(errors="replace")

    def wait_for(self, condition):
        """The first state that meets the condition."""
        deadline, state = time.monotonic() + 300, {}
        while time.monotonic() < deadline and self.process.poll() is None and "critical:" not in self.messages():
            with suppress(FileNotFoundError):
                if condition(state := json.loads((self.folder / "state.json").read_text())):
                    return state
            time.sleep(0.1)
        raise AssertionError(f"The window stayed at {state.get('status')!r}.\n{self.messages()}")

    def run(self, command):
        """Run Python in the window, where `fit` is the filter."""
        (self.folder / "command.part").write_text(command)
        (self.folder / "command.part").replace(self.folder / "command.py")
        self.wait_for(lambda _: not (self.folder / "command.py").exists())

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.display)


@contextmanager
def running(command, **keywords):
    with subprocess.Popen(command, **keywords) as process:
        try:
            yield process
        finally:
            # ParaView catches SIGTERM to print a stack trace, and can deadlock there.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()


@contextmanager
def virtual_screen():
    """Gives the value for DISPLAY."""
    command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x950x24"]
    with running(command, stdout=subprocess.PIPE) as server:
        yield f":{int(server.stdout.readline())}"


@contextmanager
def paraview_window(folder, events):
    """ParaView with the plugin, playing events of (widget, command, argument)."""
    paraview = program("paraview")
    (folder / "probe.py").write_text(PROBE.format(plugin=str(plugin_path())))
    lines = (
        f'<pqevent object="pqClientMainWindow/{widget}" command="{command}" arguments={quoteattr(argument)}/>'
        for widget, command, argument in events
    )
    (folder / "events.xml").write_text(f"<pqevents>{''.join(lines)}</pqevents>")
    with virtual_screen() as display, (folder / "messages.txt").open("w") as log:
        variables = {**environment(folder), "DISPLAY": display, "XDG_CONFIG_HOME": os.fspath(folder / "config")}
        command = [paraview, "--dr", "--script=probe.py", "--test-script=events.xml"]
        with running(command, cwd=folder, env=variables, stdout=log, stderr=log) as process:
            yield Window(folder, process, display)
