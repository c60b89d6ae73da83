"""The networks of one window of time, and the steps that fit them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from .backend import Device
from .loss import Loss, Measures
from .network import Network, Outputs, random_layers
from .pools import Pools
from .sizing import Size

FREQUENCY = 3.0  # of the first layer's waves, in radians over the data's spread


class Trainer:
    def __init__(
        self, pools: Pools, size: Size, viscosity: float, diffusivity: float, seed: int, device: Device
    ) -> None:
        self.pools, self.size, self.device, scales = pools, size, device, pools.scales
        self.loss = Loss(pools, viscosity / scales.diffusion, diffusivity / scales.diffusion, device.place)
        self.generator = torch.Generator(device.place).manual_seed(seed + 1)
        self.rate = torch.zeros((), device=device.place)
        start, directions = torch.Generator().manual_seed(seed), torch.from_numpy(scales.directions)
        self.dye, self.flow = (
            Network(random_layers([len(directions), *hidden, outputs], FREQUENCY, start), directions, device)
            for hidden, outputs in ((size.dye, 1), (size.flow, scales.dimension + 1))
        )
        self._full_round: Callable[[], None] | None = None

    def state(self) -> list[Tensor]:
        """Every tensor that training changes."""
        return [*self.loss.state(), *self.dye.state(), *self.flow.state()]

    @torch.no_grad()
    def run_round(self, rate: float, steps: int) -> None:
        """A few steps at this share of the full rate, with no visit to the host until they are done."""
        self.rate.fill_(rate * self.size.rate)
        if steps == self.size.round and self._full_round:
            self._full_round()
        else:
            self.take_steps(steps)
            if not self._full_round:
                self._full_round = self.device.repeatable(partial(self.take_steps, self.size.round), self.generator)
        self.device.together(self.dye.turn_bases, self.flow.turn_bases)

    def take_steps(self, count: int) -> None:
        samples = self.pools.samples.draw((count, self.size.samples), self.generator)
        known = self.pools.draw_known((count, self.size.points // 4), self.generator)
        points = self.pools.region.draw((count, self.size.points), self.generator).inputs
        cells = self.loss.multipliers.cells(points)

        def advance(network: Network, plain: Tensor, pulls: Outputs | None, step: int) -> Outputs | None:
            # Learning from one batch and running the next are one task, so the two networks meet once a step.
            if pulls:
                network.learn(pulls, self.rate)
            return network.forward(plain[step], points[step]) if step < count else None

        dye_pulls = flow_pulls = None
        for step in range(count + 1):
            dye, flow = self.device.together(
                partial(advance, self.dye, samples.inputs, dye_pulls, step),
                partial(advance, self.flow, known.inputs, flow_pulls, step),
            )
            if step < count:
                targets = samples.values[step].T, known.values[step].T
                dye_pulls, flow_pulls = self.loss.pulls(dye, flow, *targets, cells[step], measure=step == count - 1)
        self.flow.layers[-1].div_(self.loss.rebalance())

    @torch.no_grad()
    def measure(self) -> Measures:
        """On samples that the fit never saw, and on more points than a step takes."""
        generator = torch.Generator(self.device.place).manual_seed(0)
        samples = self.pools.held_out.draw((8, 2048), generator)
        batches = []
        for inputs, values, points in zip(*samples, self.pools.region.draw((8, 512), generator).inputs):
            outputs = self.dye.forward(inputs, points), self.flow.forward(points[:0], points)
            batches.append(torch.stack(self.loss.measure(*outputs, values.T)))
        return Measures(*torch.stack(batches).mean(0))

    def layers(self) -> dict[str, list[np.ndarray]]:
        dye, flow = ([layer.cpu().numpy().copy() for layer in network.layers] for network in (self.dye, self.flow))
        flow[-1] *= self.loss.gains.cpu().numpy()
        return {"dye": dye, "flow": flow}
