"""The networks of one window of time, and the steps that fit them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.equations import Jet
from ..model.window import Window
from .backend import Device
from .fluid import Coefficient, Fluid
from .focus import Focus
from .loss import Loss, Points
from .lure import Lure
from .measures import Measures, measure
from .network import Network, Outputs, random_layers
from .pools import Pools
from .sizing import Size
from .soap import Pace

FREQUENCY = 3.0  # of the first layer's waves, in radians over the data's spread
_LIGHTING_WIDTHS, _LIGHTING_FREQUENCY = (16, 16), 1.5


class Trainer:
    def __init__(
        self,
        pools: Pools,
        size: Size,
        fluid: tuple[Coefficient, Coefficient],
        seed: int,
        device: Device,
        lured: bool = False,
    ) -> None:
        self.pools, self.size, self.seed, self.device, scales = pools, size, seed, device, pools.scales
        self.loss = Loss(pools, Fluid(fluid, scales.diffusion, device), size.points)
        self.focus, self.pace = Focus(pools.places), Pace(device.place)
        self.generator = torch.Generator(device.place)
        start, directions = torch.Generator().manual_seed(seed), torch.from_numpy(scales.directions)
        self.dye, self.flow = (
            Network(random_layers([len(directions), *hidden, outputs], FREQUENCY, start), directions, device)
            for hidden, outputs in ((size.dye, 1), (size.flow, scales.dimension + 1))
        )
        for network in (self.dye, self.flow):
            network.layers[0][:, 0] *= size.quickness
        self._networks = {"dye": self.dye, "flow": self.flow}
        self._timeless = torch.from_numpy(scales.timeless).to(device.place)
        if pools.unevenly_lit:
            layers = random_layers([len(directions), *_LIGHTING_WIDTHS, 1], _LIGHTING_FREQUENCY, start)
            self._networks["lighting"] = Network(layers, directions * torch.from_numpy(scales.timeless), device)
        self._lighting = self._networks.get("lighting")
        self._lure = Lure(scales.dimension, start, device.place) if lured else None
        self._full_round: Callable[[], None] | None = None

    def state(self) -> list[Tensor]:
        """Every tensor that training changes."""
        networks = (tensor for network in self._networks.values() for tensor in network.state())
        return [self.focus.scores, *self.loss.state(), *self.loss.fluid.state(), *networks]

    def start_from(self, window: Window) -> None:
        for name, network in self._networks.items():
            for layer, values in zip(network.layers, window.networks.get(name, [])):
                layer.copy_(torch.from_numpy(values))
        # The weights of the loss must suit these networks from the first step on.
        self.loss.averages.copy_(torch.stack(self.look(self.generator.manual_seed(0))[0]))
        for _ in range(100):
            self.flow.layers[-1].div_(self.loss.rebalance())

    @torch.no_grad()
    def look(self, generator: torch.Generator) -> tuple[Measures, Tensor, Jet]:
        """Measures on held-out samples and evenly drawn points; those points; and the dye there."""
        points = self.pools.places.draw((512,), generator).inputs
        samples = self.pools.held_out.draw((1024,), generator)
        dye, flow = self.dye.forward(samples.inputs, points), self.flow.forward(points[:0], points)
        equations, c, u = self.loss.equations(self._jets(dye, flow, points), self.loss.fluid.values)
        return measure(dye.plain - samples.values.T, equations, c, u), points, c

    def window(self) -> Window:
        networks = {name: network.as_arrays() for name, network in self._networks.items()}
        networks["flow"][-1] *= self.loss.gains.cpu().numpy()
        return Window(self.pools.span, self.pools.scales, networks)

    @torch.no_grad()
    def run_round(self, rate: float, taken: int, steps: int) -> None:
        """After `taken` steps, a few more at this share of the full rate, with no visit to the host in between."""
        self.pace.set(rate * self.size.rate, taken)
        # Seeded afresh, a resumed fit draws what an unbroken one would have.
        seeds = np.random.SeedSequence([self.seed, self.device.team.rank, taken])
        self.generator.manual_seed(int(seeds.generate_state(1)[0]))
        if steps == self.size.round and self._full_round:
            self._full_round()
        else:
            self.take_steps(steps)
            if not self._full_round:
                self._full_round = self.device.capture(partial(self.take_steps, self.size.round), self.generator)
        self.device.together(self.dye.turn_bases, self.flow.turn_bases)
        if self._lighting:
            self._lighting.turn_bases()

    def take_steps(self, count: int) -> None:
        size, team, loss = self.size, self.device.team, self.loss
        samples = self.pools.samples.draw((count, -(-size.samples // team.size)), self.generator)
        known = self.pools.draw_known((count, -(-size.points // (4 * team.size))), self.generator)
        points, volumes = self.focus.draw((count, -(-size.points // team.size)), self.generator)
        cells, squares = loss.multipliers.cells(points), []

        def advance(network: Network, plain: Tensor, pulls: Outputs | None, step: int) -> Any:
            # Learning from one batch and running the next are one task, so the two networks meet once a step.
            if pulls:
                network.learn(pulls, self.pace)
            return network.forward(plain[step], points[step]) if step < count else None

        on_dye = on_flow = None
        for step in range(count + 1):
            dye, flow = self.device.together(
                partial(advance, self.dye, samples.inputs, on_dye, step),
                partial(advance, self.flow, known.inputs, on_flow, step),
            )
            if step == count:
                break
            misfit, batch = dye.plain - samples.values[step].T, Points(volumes[step], cells[step])
            jets = self._jets(dye, flow, points[step])
            pulls = loss.pull_to_equations(jets, batch, misfit if step == count - 1 else None)
            on_dye = Outputs(loss.pull_to_samples(misfit), pulls.jets[0])
            on_flow = Outputs(loss.pull_to_known(flow.plain, known.values[step].T), pulls.jets[1])
            if self._lighting:
                self._lighting.learn(Outputs(misfit[:, :0], pulls.jets[2]), self.pace)
            if self._lure:
                floor = loss.floor(pulls.squares)
                on_flow.carried[0, :-1] += self._lure.pull(points[step], flow.carried[0, :-1], floor)
            if pulls.fluid is not None:
                loss.fluid.learn(pulls.fluid, self.pace)
            squares.append(pulls.squares)
        self.focus.update(torch.stack(squares))
        team.average([loss.averages, loss.multipliers.values])
        self.flow.layers[-1].div_(loss.rebalance())

    def _jets(self, dye: Outputs, flow: Outputs, points: Tensor) -> list[Tensor]:
        light = [self._lighting.forward(points[:0], points * self._timeless)] if self._lighting else []
        return [outputs.carried for outputs in (dye, flow, *light)]
