"""The networks of one window of time, and the steps that fit them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .backend import backend_for, repeatable
from .loss import Loss
from .network import Network, random_layers
from .pools import Pools
from .soap import optimise

ROUND = 20  # steps between visits to the host
FREQUENCY = 3.0


@dataclass(frozen=True)
class Size:
    dye: tuple[int, int] = (48, 6)  # width and depth
    flow: tuple[int, int] = (48, 5)
    points: int = 256  # residual points a step
    samples: int = 1024
    rate: float = 2e-2


class Trainer:
    def __init__(
        self, pools: Pools, size: Size, viscosity: float, diffusivity: float, seed: int, device: torch.device
    ) -> None:
        self.pools, self.size, scales = pools, size, pools.scales
        self.loss = Loss(pools.box, viscosity / scales.diffusion, diffusivity / scales.diffusion, device)
        self.generator = torch.Generator(device).manual_seed(seed + 1)
        self.rate = torch.zeros((), device=device)
        start, directions = torch.Generator().manual_seed(seed), torch.from_numpy(scales.directions).to(device)
        self.networks, self.optimisers = {}, {}
        for name, (width, depth), outputs in (("dye", size.dye, 1), ("flow", size.flow, scales.dimension + 1)):
            layers = random_layers([len(directions), *[width] * depth, outputs], FREQUENCY, start)
            self.optimisers[name], weights, gradients = optimise([layer.to(device) for layer in layers])
            self.networks[name] = Network(weights, gradients, directions, backend_for(device))
        self._full_round = None

    def state(self) -> list[Tensor]:
        soaps = [soap for group in self.optimisers.values() for soap in group]
        return self.loss.state() + [tensor for soap in soaps for tensor in soap.state()]

    @torch.no_grad()
    def run_round(self, rate: float, steps: int = ROUND) -> None:
        self.rate.fill_(rate * self.size.rate)
        if steps == ROUND and self._full_round:
            self._full_round()
        else:
            self._steps(steps)
            self._full_round = self._full_round or repeatable(lambda: self._steps(ROUND), self.generator)
        for soaps in self.optimisers.values():
            for soap in soaps:
                soap.turn_bases()

    def _steps(self, count: int) -> None:
        samples = self.pools.samples.draw((count, self.size.samples), self.generator)
        points = self.pools.region.draw((count, self.size.points), self.generator).inputs
        cells = self.loss.cells(points)
        dye, flow = self.networks.values()
        for step in range(count):
            fitted, dye_jet = dye.forward(samples.inputs[step], points[step])
            none, flow_jet = flow.forward(points[step, :0], points[step])
            pulls = self.loss.pulls(fitted - samples.values[step], dye_jet, flow_jet, cells[step], step == count - 1)
            dye.backward(*pulls[:2])
            flow.backward(none, pulls[2])
            for soaps in self.optimisers.values():
                for soap in soaps:
                    soap.step(self.rate)
        flow.layers[-1].div_(self.loss.rebalance())

    def layers(self) -> dict[str, list[np.ndarray]]:
        layers = {name: [a.cpu().numpy().copy() for a in network.layers] for name, network in self.networks.items()}
        layers["flow"][-1] *= self.loss.gains.cpu().numpy().T
        return layers
