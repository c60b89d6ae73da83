"""The networks of one window of time, and the steps that fit them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.network import Array
from ..model.window import Window
from .backend import Device, copies_of, restore
from .balance import Balance
from .fluid import Coefficient, Fluid
from .focus import Focus
from .loss import Fields, Loss
from .lure import Lure
from .measures import measure
from .multipliers import Multipliers
from .network import Network, Outputs, Round, random_layers
from .partner import Partner
from .pools import Pools
from .sizing import Size

FREQUENCY = 3.0  # of the first layer's waves, in radians over the data's spread
DYE_COASTING, FLOW_COASTING = 4.0, 2.0  # with more, the flow rings against the multipliers
_LIGHTING_WIDTHS, _LIGHTING_FREQUENCY = (16, 16), 1.5


class Batch(NamedTuple):
    """All that one step draws, in the arrays of the device's backend."""

    sample_inputs: Array
    dyes: Array
    known_inputs: Array
    velocities: Array
    points: Array  # of the residuals
    volumes: Array  # the share of the region that each stands for, against an even draw
    multipliers: Array
    lure: Array = None
    lure_strength: Array = None


class Trainer:
    def __init__(
        self,
        pools: Pools,
        size: Size,
        fluid: tuple[Coefficient, Coefficient],
        seed: int,
        device: Device,
        partner: Partner,
        lured: bool = False,
    ) -> None:
        self.pools, self.size, self.seed, self.device, scales = pools, size, seed, device, pools.scales
        self.fluid, self.balance = Fluid(fluid, scales.diffusion, device), Balance(pools)
        self.loss = Loss(self.balance, self.fluid.values, scales, device)
        self.multipliers = Multipliers(pools.box, size.points, device.place)
        self.focus, self._partner = Focus(pools.places), partner
        self.generator = torch.Generator(device.place)
        start, directions = torch.Generator().manual_seed(seed), torch.from_numpy(scales.directions)
        self.dye, self.flow = (
            Network(random_layers([len(directions), *hidden, outputs], FREQUENCY, start), directions, device)
            for hidden, outputs in ((size.dye, 1), (size.flow, scales.dimension + 1))
        )
        for network in (self.dye, self.flow):
            network.layers[0][:, 0] *= size.quickness
        self._networks = {"dye": self.dye, "flow": self.flow}
        self._timeless = device.backend.array(torch.from_numpy(scales.timeless).to(device.place))
        if pools.unevenly_lit:
            layers = random_layers([len(directions), *_LIGHTING_WIDTHS, 1], _LIGHTING_FREQUENCY, start)
            self._networks["lighting"] = Network(layers, directions * torch.from_numpy(scales.timeless), device)
        self._lighting = self._networks.get("lighting")
        self._lure = Lure(scales.dimension, start, device.place) if lured else None
        self._full_round: Callable[[], None] | None = None
        self._earlier_steps = 0

    def state(self) -> list[Tensor]:
        """Every tensor that training changes. Checkpoints keep them in this order, so new ones go last."""
        self._partner.recall()
        state = [self.focus.scores, *self.balance.state(), self.multipliers.values, *self.fluid.state()]
        state += [tensor for network in self._networks.values() for tensor in network.state()]
        return [*state, *self.dye.drifts, *self.flow.drifts]

    def start_from(self, window: Window, steps: int) -> None:
        """From networks that have taken so many steps."""
        self._earlier_steps = steps
        for name, network in self._networks.items():
            restore(network.layers, window.networks.get(name, []))
        # The weights of the loss must suit these networks from the first step on.
        self.balance.averages.copy_(self.look(self.generator.manual_seed(0))[0])
        for _ in range(100):
            self.flow.shrink_outputs(self._rebalance(0))

    def look(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Measures on held-out samples and evenly drawn points, and the dye's gradient there."""
        self._partner.recall()
        drawn = self.pools.places.draw((512,), generator).inputs
        points, inputs, dyes = map(self.device.backend.array, (drawn, *self.pools.held_out.draw((1024,), generator)))
        dye, flow = self.dye.forward(inputs, points), self.flow.forward(points[:0], points)
        fields = self.loss.fields(self._jets(dye, flow, points))
        return self._measure(dye.plain - dyes.T, fields), torch.as_tensor(fields.dye.grad[:, 0])

    def window(self) -> Window:
        self._partner.recall()
        networks = {name: copies_of(network.layers) for name, network in self._networks.items()}
        networks["flow"][-1] *= self.balance.gains.cpu().numpy()
        return Window(self.pools.span, self.pools.scales, networks)

    def run_round(self, share: float, taken: int, steps: int) -> None:
        """After `taken` steps, a few more at this share of the full rate, with no visit to the host in between."""
        partner, round = self._partner, Round(self.size.rate, share, taken, steps)
        partner.hold(self.flow)
        partner.begin("begin_round", round._replace(coasting=FLOW_COASTING))
        # The way to a closer fit of the noise is a long, flat valley too.
        self.dye.begin_round(round._replace(coasting=DYE_COASTING * self.balance.trust() ** 0.3))
        if self._lighting:
            self._lighting.begin_round(round)
        self.multipliers.begin_round(share, self._earlier_steps + taken, steps, self.balance.residuals())
        self.fluid.pace.set(share * round.rate, taken)
        # Seeded afresh, a resumed fit draws what an unbroken one would have.
        seeds = np.random.SeedSequence([self.seed, self.device.team.rank, taken])
        self.generator.manual_seed(int(seeds.generate_state(1)[0]))
        if steps == self.size.round and self._full_round:
            self._full_round()
        else:
            self.take_steps(steps)
            if not self._full_round:
                self._full_round = self.device.capture(partial(self.take_steps, self.size.round), self.generator)
        partner.begin("end_round")
        partner.begin("shrink_outputs", self._rebalance(taken))
        self.dye.end_round()
        if self._lighting:
            self._lighting.end_round()

    def take_steps(self, count: int) -> None:
        loss, partner = self.loss, self._partner
        batches, residuals = self._draw(count), []
        partner.begin("forward", batches[0].known_inputs, batches[0].points)
        for batch, following in zip(batches, [*batches[1:], None]):
            dye, flow = self.dye.forward(batch.sample_inputs, batch.points), partner.result()
            misfit, jets = dye.plain - batch.dyes.T, self._jets(dye, flow, batch.points)
            fields = loss.fields(jets)
            pulls = loss.pull_to_equations(jets, fields, batch.multipliers)
            if self._lure:
                pulls.jets[1][0, :-1] += batch.lure_strength * (flow.carried[0, :-1] - batch.lure)
            partner.begin("learn", Outputs(loss.pull_to_known(flow.plain, batch.velocities.T), pulls.jets[1]))
            if following:
                partner.begin("forward", following.known_inputs, following.points)
            self.dye.learn(Outputs(loss.pull_to_samples(misfit), pulls.jets[0]))
            if self._lighting:
                self._lighting.learn(Outputs(misfit[:, :0], pulls.jets[2]))
            if self.fluid.learns:
                self.fluid.learn(pulls.fluid)
            residuals.append(fields.residuals)
        rows = self.device.backend.xp.stack(residuals)
        self.focus.update(torch.as_tensor(loss.weighed(rows * rows).sum(1)))
        self.multipliers.update(torch.as_tensor(rows))
        self.balance.note(self._measure(misfit, fields, batch.volumes))
        self.device.team.average([self.balance.averages, self.multipliers.values])

    def _draw(self, count: int) -> list[Batch]:
        size, ranks = self.size, self.device.team.size
        samples = self.pools.samples.draw((count, -(-size.samples // ranks)), self.generator)
        known = self.pools.draw_known((count, -(-size.points // (4 * ranks))), self.generator)
        points, volumes = self.focus.draw((count, -(-size.points // ranks)), self.generator)
        parts = [*samples, *known, points, volumes, self.multipliers.pulls(points, volumes)]
        if self._lure:
            parts += self._lure.draw(points, self.balance.floor())
        return [Batch(*step) for step in zip(*map(self.device.backend.array, parts))]

    def _rebalance(self, taken: int) -> Array:
        return self.device.backend.array(self.balance.follow(self.fluid.values[0], self._earlier_steps + taken))

    def _measure(self, misfit: Array, fields: Fields, volumes: Array = 1) -> Tensor:
        measures = measure(misfit, fields.terms, fields.dye, fields.velocity, volumes)
        return torch.as_tensor(self.device.backend.xp.stack(measures))

    def _jets(self, dye: Outputs, flow: Outputs, points: Array) -> list[Array]:
        light = [self._lighting.forward(points[:0], points * self._timeless)] if self._lighting else []
        return [outputs.carried for outputs in (dye, flow, *light)]
