"""A second process that works on one network while this one works on the other.

A step's operations are too small to share between cores one by one, and two threads would spend much of their time
waiting for Python's lock. Until the process has started, and where there is none, the same work is done here.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import IO, Any

import numpy as np
import torch

from ..core.errors import FitError
from .backend import Device, copies_of, restore
from .network import Network

_READY = b"ready\n"
# Not multiprocessing, which would run the user's script again. Signals are for the fit, which closes the pipe.
_PROGRAM = f"""
import sys
sys.path[:] = sys.argv[1:]  # first, or a signal.py in the working folder would be run
import os, signal
for name in (signal.SIGINT, signal.SIGTERM):
    signal.signal(name, signal.SIG_IGN)
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
from {__name__} import serve
serve(sys.stdin.buffer, answers)
"""


class Partner:
    """Use it as a context. A network that it holds is out of date here until it is recalled."""

    def __init__(self, device: Device) -> None:
        self._wanted = device.has_spare_cores
        self._process: subprocess.Popen[bytes] | None = None
        self._ready, self._away = Event(), False
        self._network: Network

    def __enter__(self) -> Partner:
        if self._wanted:
            torch.set_num_threads(torch.get_num_threads() // 2)  # the device gives them back
            # PyTorch takes MKL's number before OpenMP's, and job scripts often set both.
            threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(torch.get_num_threads()))
            self._process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **threads, "OPENBLAS_NUM_THREADS": "1"},
            )
            self._questions, self._answers = _pipes(self._process)
            self._waiting = Thread(target=self._wait_until_ready, daemon=True)
            self._waiting.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._waiting.join()
            with suppress(OSError):
                self._process.communicate()

    def _wait_until_ready(self) -> None:
        if any(line.endswith(_READY) for line in self._answers):
            self._ready.set()

    def hold(self, network: Network) -> None:
        if self._away and network is self._network:
            return
        self.recall()
        self._network, self._away = network, self._ready.is_set()
        if self._away:
            self.begin("hold", copies_of(network.layers), network.directions, copies_of(_tensors(network)))

    def recall(self) -> None:
        if self._away:
            self.begin("state")
            restore(_tensors(self._network), self.result())
            self._away = False

    def begin(self, method: str, *arguments: Any) -> None:
        """Have the held network run one of its methods. If that gives anything, `result` must fetch it."""
        if not self._away:
            self._result = getattr(self._network, method)(*arguments)
            return
        with _lost():
            _send((method, arguments), self._questions)

    def result(self) -> Any:
        if not self._away:
            return self._result
        with _lost():
            return pickle.load(self._answers)


def serve(questions: IO[bytes], answers: IO[bytes]) -> None:
    """The other process. It ends when its pipe is closed."""
    device = Device("cpu")
    answers.write(_READY)
    answers.flush()
    with np.errstate(all="ignore"):
        while True:
            method, arguments = pickle.load(questions)
            if method == "hold":
                layers, directions, state = arguments
                network = Network(list(map(torch.from_numpy, layers)), directions, device)
                restore(_tensors(network), state)
                continue
            result = copies_of(_tensors(network)) if method == "state" else getattr(network, method)(*arguments)
            if result is not None:
                _send(result, answers)


def _pipes(process: subprocess.Popen[bytes]) -> tuple[IO[bytes], IO[bytes]]:
    assert process.stdin and process.stdout
    return process.stdin, process.stdout


def _send(message: Any, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _tensors(network: Network) -> list[torch.Tensor]:
    return network.state() + network.drifts


@contextmanager
def _lost() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, pickle.UnpicklingError) as error:
        raise FitError(
            "The fit's second process was stopped, perhaps for lack of memory. Go on with --resume."
        ) from error
