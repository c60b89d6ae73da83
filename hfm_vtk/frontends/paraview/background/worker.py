"""`hfm-vtk` as ParaView starts it: a line on standard input is Ctrl-C, and the input's end is the end of ParaView.

A pipe closes however ParaView ends, even in a crash, and on every system.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import sys
import threading
from pathlib import Path

from ...cli import INTERRUPTED, main
from .program import ARGUMENTS


def _follow_paraview(pipe: int, scratch: str) -> None:
    while os.read(pipe, 1):
        signal.raise_signal(signal.SIGINT)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    # ParaView may have been started with Ctrl-C ignored, which children inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # On Windows, a read that waits on standard input itself blocks the loading of libraries.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        threading.Thread(target=_follow_paraview, args=(lifeline, sys.argv[1]), daemon=True).start()
        sys.exit(main(json.loads(Path(sys.argv[1], ARGUMENTS).read_bytes())))
    except KeyboardInterrupt:  # Stop was pressed while this process was starting.
        sys.exit(INTERRUPTED)
