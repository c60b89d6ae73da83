"""Train one peer on one reference flow and print its errors over time. accuracy.py starts it, with a job in JSON.

It runs in an environment of its own: pip install deepxde pinnstorch lightning pyDOE==0.3.8
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import Case
from torch import Tensor

# Shares of the budget at which the weights are set aside. They are scored afterwards, off the clock.
MARKS = (0.03, 0.06, 0.12, 0.25, 0.5, 0.75)
Fields = Callable[[Tensor], Tensor]  # rows of (x, ..., t) to rows of (c, u, ..., p)


class Problem:
    """The samples as a careful user would hand them over: the peers fail in units far from 1."""

    def __init__(self, case: Case, standardise: bool) -> None:
        flow = case.flow
        self.dimension = int(flow["dimension"])
        self.length = _power_of_ten(0.4 * flow["cell_size"].sum() ** (1 / self.dimension))
        self.speed = _power_of_ten(np.sqrt((flow["velocity"] ** 2).sum(-1).mean()))
        self.viscosity = float(flow["viscosity"]) / (self.length * self.speed)
        self.diffusivity = float(flow["diffusivity"]) / (self.length * self.speed)
        times, points, dye = case.tools.observe(flow, **case.degradation)
        self.dye_zero, self.dye_unit = (float(dye.mean()), float(dye.std())) if standardise else (0.0, 1.0)
        self.dye = ((dye - self.dye_zero) / self.dye_unit).astype(np.float32).reshape(-1, 1)
        self.inputs = self.rows(points, times)
        self.wall_points = flow.get("wall_points")
        self.wall = self.rows(self.wall_points, times) if case.wall else None
        self.centre, self.spread = np.float32([self.inputs.mean(0, dtype=float), self.inputs.std(0, dtype=float)])

    def rows(self, points: np.ndarray, times: np.ndarray) -> np.ndarray:
        table = np.empty((len(times), len(points), self.dimension + 1), np.float32)
        table[..., :-1] = points[:, : self.dimension] / self.length
        table[..., -1] = times[:, None] * self.speed / self.length
        return table.reshape(-1, self.dimension + 1)

    def residuals(self, values: list[Tensor], slopes: list[list[Tensor]], laplacians: list[Tensor]) -> list[Tensor]:
        """Fields are in the order c, u, ..., p, and slopes in the order x, ..., t."""
        velocity, axes = values[1:-1], range(self.dimension)
        rates = [slope[-1] + sum(velocity[j] * slope[j] for j in axes) for slope in slopes[:-1]]
        transport = rates[0] - self.diffusivity * laplacians[0]
        momentum = [rates[1 + i] + slopes[-1][i] - self.viscosity * laplacians[1 + i] for i in axes]
        return [transport, *momentum, sum(slopes[1 + i][i] for i in axes)]

    def predictor(self, fields: Fields) -> Callable[[np.ndarray, float], dict[str, np.ndarray]]:
        d = self.dimension

        def chunk(rows: Tensor, on_wall: bool) -> Tensor:
            values = fields(rows.requires_grad_(on_wall))
            velocity = values.unbind(1)[1:-1] if on_wall else ()
            slopes = [torch.autograd.grad(part.sum(), rows, retain_graph=True)[0][:, :d] for part in velocity]
            return torch.cat([values, *slopes], 1).detach()

        def predict(points: np.ndarray, when: float) -> dict[str, np.ndarray]:
            rows = torch.from_numpy(self.rows(points, np.array([when])))
            table = torch.cat([chunk(part, points is self.wall_points) for part in rows.split(4096)]).numpy()
            found = {
                "concentration": table[:, 0] * self.dye_unit + self.dye_zero,
                "velocity": np.pad(table[:, 1 : d + 1], [(0, 0), (0, 3 - d)]) * self.speed,
                "pressure": table[:, d + 1] * self.speed**2,
            }
            if self.wall is not None:
                # Empty away from the wall, where the score does not use it.
                gradient = table[:, d + 2 :].reshape(-1, d, d) * self.speed / self.length
                found["velocity_gradient"] = np.pad(gradient, [(0, 0), (0, 3 - d), (0, 3 - d)])
            return found

        return predict


def _power_of_ten(value: float) -> float:
    return 10.0 ** round(np.log10(value))


class Clock:
    """Ends the training, lowers its rate to zero on the way, and keeps the weights at each mark."""

    def __init__(self, started: float, seconds: float, settings: dict[str, Any]) -> None:
        self.started, self.seconds, self.settings = started, seconds, settings
        self.steps, self.passed = 0, 0
        self.kept: list[tuple[float, int, dict[str, Tensor]]] = []

    def time_is_up(self, network: torch.nn.Module, optimiser: torch.optim.Optimizer) -> bool:
        """Call after each step."""
        elapsed = time.time() - self.started
        self.steps += 1
        passed = sum(elapsed >= mark * self.seconds for mark in (*MARKS, 1))
        if passed > self.passed:
            self.passed = passed
            self.kept.append((elapsed, self.steps, {name: w.clone() for name, w in network.state_dict().items()}))
        if self.settings["tuned"]:
            optimiser.param_groups[0]["lr"] = self.settings["rate"] * max(0, 1 - elapsed / self.seconds)
        return elapsed >= self.seconds


def train_pinnstorch(
    problem: Problem, layers: list[int], batch: int, rate: float, clock: Clock
) -> tuple[torch.nn.Module, Fields]:
    """Its HFM network and derivatives in a bare loop, which spares it Lightning's overhead."""
    from pinnstorch.models import NetHFM
    from pinnstorch.utils import gradient

    d = problem.dimension
    network = NetHFM(problem.centre, problem.spread, layers, ["c", *"uvw"[:d], "p"])
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    inputs, dye = torch.from_numpy(problem.inputs), torch.from_numpy(problem.dye)

    def outputs(columns: list[Tensor]) -> list[Tensor]:
        return list(network(columns[:-1], columns[-1]).values())

    def fields(rows: Tensor) -> Tensor:
        return torch.cat(outputs(list(rows.split(1, 1))), 1)

    while True:
        observed, free = torch.randint(len(inputs), (2, batch))
        columns = [column.clone().requires_grad_() for column in inputs[free].split(1, 1)]
        values = outputs(columns)
        slopes = [gradient(value, columns) for value in values]
        laplacians = [sum(gradient(slope[j], columns[j])[0] for j in range(d)) for slope in slopes[:-1]]
        misses = [*problem.residuals(values, slopes, laplacians), fields(inputs[observed])[:, :1] - dye[observed]]
        if problem.wall is not None:
            on_wall = problem.wall[torch.randint(len(problem.wall), (batch // 4,)).numpy()]
            misses.append(fields(torch.from_numpy(on_wall))[:, 1:-1])
        optimiser.zero_grad()
        torch.stack([miss.square().mean() for miss in misses]).sum().backward()
        optimiser.step()
        if clock.time_is_up(network, optimiser):
            return network, fields


def train_deepxde(
    problem: Problem, layers: list[int], batch: int, rate: float, clock: Clock
) -> tuple[torch.nn.Module, Fields]:
    import deepxde as dde

    d = problem.dimension

    def equations(rows: Tensor, values: Tensor) -> list[Tensor]:
        slopes = [[dde.grad.jacobian(values, rows, i, j) for j in range(d + 1)] for i in range(d + 2)]
        laplacians = [sum(dde.grad.jacobian(slope[j], rows, 0, j) for j in range(d)) for slope in slopes[:-1]]
        return problem.residuals(list(values.split(1, 1)), slopes, laplacians)

    class Timer(dde.callbacks.Callback):
        def on_epoch_end(self) -> None:
            self.model.stop_training = clock.time_is_up(self.model.net, self.model.opt)

    known = [dde.icbc.PointSetBC(problem.inputs, problem.dye, batch_size=batch)]
    if problem.wall is not None:
        still = np.zeros((len(problem.wall), d), np.float32)
        known.append(dde.icbc.PointSetBC(problem.wall, still, list(range(1, d + 1)), batch_size=batch // 4))
    data = dde.data.PDE(dde.geometry.PointCloud(problem.inputs), equations, known, batch, train_distribution="pseudo")
    network = dde.nn.FNN(layers, "swish", "Glorot normal")
    centre, spread = torch.from_numpy(problem.centre), torch.from_numpy(problem.spread)
    network.apply_feature_transform(lambda rows: (rows - centre) / spread)
    model = dde.Model(data, network)
    model.compile(torch.optim.Adam(network.parameters(), rate, fused=True), verbose=0)
    fresh_points = dde.callbacks.PDEPointResampler(period=1, bc_points=True)
    model.train(iterations=sys.maxsize, display_every=sys.maxsize, callbacks=[fresh_points, Timer()], verbose=0)
    return network, network


def run(job: dict[str, Any]) -> list[dict[str, float]]:
    settings, source = job["settings"], job["case"]
    torch.set_num_threads(settings["threads"])
    torch.manual_seed(job["seed"])
    np.random.seed(job["seed"])  # noqa: NPY002 (the peers draw from the global generator)
    case = Case(Path(source.pop("flows")), Path(source.pop("folder")), **source)
    problem, clock = Problem(case, settings["tuned"]), Clock(job["started"], job["seconds"], settings)
    layers = [problem.dimension + 1, *[settings["width"]] * settings["depth"], problem.dimension + 2]
    train = {"pinnstorch": train_pinnstorch, "deepxde": train_deepxde}[settings["library"]]
    network, fields = train(problem, layers, settings["batch"], settings["rate"], clock)
    curve = []
    for seconds, steps, weights in clock.kept:
        network.load_state_dict(weights)
        curve.append({"seconds": seconds, "steps": steps, **case.tools.score(case.flow, problem.predictor(fields))})
    return curve


if __name__ == "__main__":
    print(json.dumps(run(json.loads(sys.argv[1]))))
