"""One network's work, done in a second process while this one works on the others.

A step's operations are too small to share between cores one by one, and two threads would spend much of their time
waiting for Python's lock. Until the process has started, and where there is none, the same work is done here.
"""

from __future__ import annotations

import pickle
from typing import IO, Any

import numpy as np
import torch

from ..networks.network import Network
from .device import Device
from .process import READY, SecondProcess, send
from .state import copies_of, restore


class Worker:
    """A network that it holds is out of date here until it is recalled."""

    def __init__(self, process: SecondProcess) -> None:
        self._process, self._away = process, False
        self._network: Network
        if process.running:
            torch.set_num_threads(torch.get_num_threads() // 2)  # the device gives them back

    def hold(self, network: Network) -> None:
        if self._away and network is self._network:
            return
        self.recall()
        self._network, self._away = network, self._process.ready.is_set()
        if self._away:
            parts = network.export(), network.directions, network.steady
            self.begin("hold", torch.get_num_threads(), *parts, copies_of(network.state()))

    def recall(self) -> None:
        if self._away:
            self.begin("state")
            restore(self._network.state(), self.result())
            self._away = False

    def begin(self, method: str, *arguments: Any) -> None:
        """Have the held network run one of its methods. If that gives anything, `result` must fetch it."""
        if self._away:
            self._process.ask((method, arguments))
        else:
            self._result = getattr(self._network, method)(*arguments)

    def result(self) -> Any:
        return self._process.answer() if self._away else self._result


def serve(questions: IO[bytes], answers: IO[bytes]) -> None:
    """The other process. It ends when its pipe is closed."""
    device = Device("cpu")
    answers.write(READY)
    answers.flush()
    with np.errstate(all="ignore"):
        while True:
            method, arguments = pickle.load(questions)
            if method == "hold":
                threads, layers, directions, steady, state = arguments
                torch.set_num_threads(threads)
                network = Network(list(map(torch.from_numpy, layers)), directions, device, steady)
                restore(network.state(), state)
                continue
            result = copies_of(network.state()) if method == "state" else getattr(network, method)(*arguments)
            if result is not None:
                send(result, answers)
