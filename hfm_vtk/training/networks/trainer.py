"""The networks of one window of time, and the steps that fit them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from ...core.arrays import Array
from ...model.archive import nest
from ...model.window import Window
from ...physics.declarations import State
from ...physics.problem import Problem
from ..assessment.measures import measure
from ..loss.adaptive_sampling import AdaptiveSampling
from ..loss.balance import Balance
from ..loss.cotangents import Loss
from ..loss.multipliers import Multipliers
from ..loss.parameters import Parameters, Setting
from ..loss.perturbation import Perturbation
from ..runtime.device import Device, Work
from ..runtime.worker import Worker
from ..setup.pools import Pools
from ..setup.sizing import Size
from ..tuning import checks
from ..tuning import networks as tuning
from .network import Network, Outputs, Round, random_layers

_AWAY = "flow"  # the network that the worker takes


class Trainer:
    def __init__(
        self,
        problem: Problem,
        pools: Pools,
        size: Size,
        settings: Mapping[str, Setting],
        seed: int,
        device: Device,
        worker: Worker,
        perturbed: bool = False,
    ) -> None:
        self.problem, self.pools, self.size, self.seed, self.device = problem, pools, size, seed, device
        self.parameters, self.balance = Parameters(problem, settings, pools.scales, device), Balance(problem, pools)
        self.loss = Loss(problem, pools, self.balance, self.parameters, device)
        self.multipliers = Multipliers(pools.box, size.points, problem, self.loss.equations, device.place)
        self.sampling, self._worker = AdaptiveSampling(pools.places), worker
        self.generator, start = torch.Generator(device.place), torch.Generator().manual_seed(seed)
        self.networks = {name: self._new_network(name, start) for name in problem.networks}
        self._perturbation = Perturbation(problem.dimension, start, device.place) if perturbed else None
        self._full_round: Work | None = None
        self._earlier_steps = 0
        self._held: set[str] = set()

    @property
    def _here(self) -> dict[str, Network]:
        return {name: network for name, network in self.networks.items() if name != _AWAY}

    def _new_network(self, name: str, start: torch.Generator) -> Network:
        fields, directions = self.problem.outputs(name), torch.from_numpy(self.pools.scales.directions)
        own = getattr(self.size, name, None)
        widths, frequency = (own, tuning.FREQUENCY) if own else tuning.EXTRAS.get(name, tuning.Extra())
        layers = random_layers([len(directions), *widths, len(fields)], frequency, start)
        layers[0][:, 0] *= self.size.quickness
        return Network(layers, directions if fields[0].derivatives else None, self.device, fields[0].steady)

    def state(self) -> dict[str, Tensor]:
        """Every tensor that training changes."""
        self._worker.recall()
        state = {"scores": self.sampling.scores, "multipliers": self.multipliers.values}
        state |= nest("balance", self.balance.state()) | nest("parameters", self.parameters.state())
        for name, network in self.networks.items():
            state |= nest(f"networks/{name}", network.state())
        return state

    def adopt(self, window: Window) -> None:
        """Its networks, which may be of other widths than new ones would have."""
        for name in self.networks.keys() & window.networks.keys():
            own, layers = self.networks[name], [torch.tensor(layer) for layer in window.networks[name]]
            self.networks[name] = Network(layers, own.directions, self.device, own.steady)

    def start_from(self, window: Window, steps: int) -> None:
        """From networks that have taken so many steps. One that the window lacks starts afresh."""
        self._earlier_steps = steps
        self.adopt(window)
        # The weights of the loss must suit these networks from the first step on.
        self.balance.averages.copy_(self.look(self.generator.manual_seed(0))[0])
        for _ in range(tuning.SETTLING_ROUNDS):
            for name, growth in self._rebalance(0).items():
                self.networks[name].shrink_outputs(growth)

    def take_over(self, other: Trainer) -> None:
        """Go on with the networks of a trainer whose problem lacked some terms."""
        self.adopt(other.window())
        theirs = other.state()
        for name, tensor in self.state().items():
            if name in theirs and name.startswith(("networks/", "balance/")) and name != "balance/weights":
                tensor.copy_(theirs[name])
        self._earlier_steps = other._earlier_steps
        for name, growth in self._rebalance(0).items():
            self.networks[name].shrink_outputs(growth)

    def look(self, generator: torch.Generator) -> tuple[Tensor, State]:
        """Measures on held-out data and evenly drawn points, and the state at those."""
        self._worker.recall()
        drawn = self.pools.places.draw((checks.LOOK_POINTS,), generator).inputs
        held_out = self.pools.draw_held_out(checks.LOOK_SAMPLES // self.pools.observations[0].points_a_row, generator)
        points, inputs, values = map(self.device.backend.array, (drawn, *held_out))
        observed = self.pools.observations[0].network
        outputs = {
            name: network.forward(inputs if name == observed else inputs[:0], points)
            for name, network in self.networks.items()
        }
        state = self.loss.state(outputs)
        return self._measure(state, self.loss.misfits(outputs, [values])[0]), state

    def window(self) -> Window:
        self._worker.recall()
        networks = {name: network.export() for name, network in self.networks.items()}
        for name, gains in self.balance.gains.items():
            networks[name][-1] *= gains.cpu().numpy()
        return Window(self.pools.span, self.pools.scales, networks)

    def hold_while_forming(self, taken: int, done: float) -> None:
        """Until the flow has formed, a slower one fits as well with another fluid or light, and would slide to zero."""

        def is_held(hold: tuple[int, float]) -> bool:
            return taken <= hold[0] and done <= hold[1]

        undriven = is_held(tuning.UNDRIVEN) and not tuning.DRIVES.isdisjoint(self.parameters.learnt)
        self.balance.slack = {"momentum": tuning.UNDRIVEN_WEIGHT} if undriven else {}
        self._held = {name for name in self.networks if name in tuning.HELD and is_held(tuning.HELD[name])}
        self.parameters.hold(
            [is_held(tuning.HELD.get(name, tuning.USUALLY_HELD)) for name in self.parameters.learnable]
        )

    def _tell(self, name: str, method: str, *arguments: object) -> None:
        if name == _AWAY:
            self._worker.begin(method, *arguments)
        else:
            getattr(self.networks[name], method)(*arguments)

    def run_round(self, share: float, taken: int, steps: int) -> None:
        """After `taken` steps, a few more at this share of the full rate, with no visit to the host in between."""
        self._worker.hold(self.networks[_AWAY])
        for name in self.networks:
            trust = self.balance.trust() if name == self.pools.observations[0].network else 1
            gain = tuning.EXTRAPOLATION.get(name, 0) * trust**tuning.NOISE_RESTRAINT
            self._tell(name, "begin_round", Round(self.size.rate * (name not in self._held), share, taken, steps, gain))
        self.multipliers.begin_round(share, self._earlier_steps + taken, steps, self.balance.residuals())
        self.parameters.pace.set(share * self.size.rate, taken)
        # Seeded afresh, a resumed fit draws what an unbroken one would have.
        seeds = np.random.SeedSequence([self.seed, self.device.group.rank, taken])
        self.generator.manual_seed(int(seeds.generate_state(1)[0]))
        drawn, is_full = self._draw(steps), steps == self.size.round
        residuals, squares, measures = (self._full_round if is_full and self._full_round else self.take_steps)(drawn)
        if is_full and not self._full_round:
            self._full_round = self.device.capture(self.take_steps, drawn)
        self._worker.begin("end_round")
        self.sampling.update(squares)
        self.multipliers.update(residuals)
        self.balance.note(measures)
        self.device.group.average([self.balance.averages, self.multipliers.values])
        for network in self._here.values():
            network.end_round()
        for name, growth in self._rebalance(taken).items():
            self._tell(name, "shrink_outputs", growth)

    def _draw(self, count: int) -> dict[str, Tensor]:
        """All that so many steps need, each with the steps as its first axis."""
        size, ranks, observations = self.size, self.device.group.size, self.pools.observations
        counts = [size.samples, *[round(size.points * tuning.KNOWN_A_POINT)] * (len(observations) - 1)]
        seen = [self.pools.draw(k, (count, -(-own // ranks)), self.generator) for k, own in enumerate(counts)]
        points, volumes = self.sampling.draw((count, -(-size.points // ranks)), self.generator)
        drawn = {"points": points, "volumes": volumes, "multipliers": self.multipliers.at(points, volumes)}
        drawn |= {f"seen/{k}": own.values for k, own in enumerate(seen)}
        for name in self.networks:
            inputs = [own.inputs for own, observation in zip(seen, observations) if observation.network == name]
            drawn[f"inputs/{name}"] = torch.cat([points[:, :0], *inputs], 1)
        if self._perturbation:
            drawn["target"], drawn["strength"] = self._perturbation.draw(points, self.balance.floor())
        return drawn

    def take_steps(self, drawn: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """Gives all the residuals, their weighted squares at each point, and the last step's measures."""
        worker, backend, residuals = self._worker, self.device.backend, []
        batches = [dict(zip(drawn, step)) for step in zip(*map(backend.array, drawn.values()))]
        worker.begin("forward", batches[0][f"inputs/{_AWAY}"], batches[0]["points"])
        for batch, following in zip(batches, [*batches[1:], None]):
            outputs = {name: own.forward(batch[f"inputs/{name}"], batch["points"]) for name, own in self._here.items()}
            outputs[_AWAY] = worker.result()
            seen = [batch[f"seen/{k}"] for k in range(len(self.pools.observations))]
            found = self.loss.cotangents(outputs, seen, batch["multipliers"])
            if self._perturbation:
                _perturb(outputs["flow"], found.networks["flow"], batch["target"], batch["strength"])
            worker.begin("learn", found.networks[_AWAY])
            if following:
                worker.begin("forward", following[f"inputs/{_AWAY}"], following["points"])
            for name, network in self._here.items():
                network.learn(found.networks[name])
            if self.parameters.learnt:
                self.parameters.learn(found.parameters)
            residuals.append(found.residuals)
        rows = backend.xp.stack(residuals)
        measures = self._measure(self.loss.state(outputs), found.misfit, batch["volumes"])
        return torch.as_tensor(rows), torch.as_tensor(self.loss.weighed(rows * rows).sum(1)), measures

    def _rebalance(self, taken: int) -> dict[str, Array]:
        growth = self.balance.follow(self.parameters.by_name["viscosity"][0, 0], self._earlier_steps + taken)
        return {name: self.device.backend.array(own) for name, own in growth.items()}

    def _measure(self, state: State, misfit: Array, volumes: Array = 1) -> Tensor:
        measures = measure(self.problem, state, misfit, volumes)
        return torch.as_tensor(self.device.backend.xp.stack(list(vars(measures).values())))


def _perturb(flow: Outputs, cotangents: Outputs, target: Array, strength: Array) -> None:
    cotangents.carried[0, :-1] += strength * (flow.carried[0, :-1] - target)
