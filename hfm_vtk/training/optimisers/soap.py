"""SOAP (Vyas et al. 2024): Adam in the eigenbases of each weight matrix's gradient covariances."""

from __future__ import annotations

import torch
from torch import Tensor

from ..tuning import networks as tuning


class Pace:
    """The settings that change from round to round. They are tensors, since a CUDA graph would freeze numbers."""

    def __init__(self, device: torch.device) -> None:
        self._values = torch.zeros(3, device=device)
        self.rate, self.forgetting, self.damping = self._values

    def set(self, rate: float, steps: int) -> None:
        # Early gradients go stale quickly, so the momentum builds up over the first thousand steps.
        forgetting = max(1 / (tuning.FIRST_MOMENTUM_STEPS + steps * tuning.MOMENTUM_GROWTH), 1 - tuning.MOMENTUM)
        self._values.copy_(torch.tensor([rate, forgetting, max(forgetting, tuning.DAMPING)]))


class Soap:
    """The optimiser of a stack of equally shaped matrices, which share every operation."""

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights
        self.gradient, self.mean, self.square = (torch.zeros_like(weights) for _ in range(3))
        eyes = [torch.eye(size, device=weights.device).repeat(len(weights), 1, 1) for size in weights.shape[1:]]
        self.bases = eyes
        self.covariances = [eye * 1e-12 for eye in eyes]
        self.whiteners = [eye.clone() for eye in eyes]

    def state(self) -> dict[str, Tensor]:
        sides = {
            f"{name}/{k}": getattr(self, name)[k] for name in ("bases", "covariances", "whiteners") for k in (0, 1)
        }
        return {"weights": self.weights, "mean": self.mean, "square": self.square, **sides}

    def step(self, pace: Pace) -> None:
        left, right = self.bases
        turned = left.mT.bmm(self.gradient).bmm(right)
        self.mean.lerp_(turned, pace.forgetting)
        self.square.mul_(tuning.MEMORY).addcmul_(turned, turned, value=1 - tuning.MEMORY)
        # Momentum alone rings in the stiff directions; a share of the newest gradient damps that, as Nesterov's does.
        move = self.mean.lerp(turned, pace.damping).div_((self.square + 1e-30).sqrt_()).clamp_(-1, 1).mul_(pace.rate)
        self.weights.baddbmm_(left.bmm(move), right.mT, alpha=-1)

    def note_gradient(self) -> None:
        """Each side is taken with the other whitened, as in KL-Shampoo (Lin et al. 2025)."""
        for covariance, side, whitener in zip(
            self.covariances, (self.gradient, self.gradient.mT), self.whiteners[::-1]
        ):
            whitened = side.bmm(whitener)
            covariance.baddbmm_(whitened, whitened.mT, beta=tuning.MEMORY**2, alpha=1 - tuning.MEMORY**2)

    def turn_bases(self) -> None:
        """One step of power iteration toward the covariances' eigenvectors."""
        mean = self.bases[0] @ self.mean @ self.bases[1].mT
        for side, (basis, covariance) in enumerate(zip(self.bases, self.covariances)):
            power = covariance @ basis
            order = (basis * power).sum(1).argsort(descending=True)
            self.square.copy_(self.square.take_along_dim(order.unsqueeze(2 - side), side + 1))
            power = power.take_along_dim(order[:, None], 2) / (power.abs().amax((1, 2), keepdim=True) + 1e-30)
            # Matrices this small factorise faster on the host, and not every device can do it.
            basis.copy_(torch.linalg.qr(power.cpu())[0])
        torch.bmm(self.bases[0].mT @ mean, self.bases[1], out=self.mean)
        square = self.square + 1e-30
        columns = (square / square.mean(2, keepdim=True)).mean(1, keepdim=True)
        rows = (square / columns).mean(2, keepdim=True).mT
        for whitener, basis, variance in zip(self.whiteners, self.bases, (rows, columns)):
            precision = 1 / (variance / variance.amax(2, keepdim=True) + 1e-7)
            torch.mul(basis, (precision / precision.mean(2, keepdim=True)).sqrt(), out=whitener)


def optimise(layers: list[Tensor]) -> tuple[list[Soap], list[Tensor], list[Tensor]]:
    """Optimisers for these layers, and each layer's weights and gradient as views into them."""
    shapes = [layer.shape for layer in layers]
    soaps = {shape: Soap(torch.stack([a for a in layers if a.shape == shape])) for shape in dict.fromkeys(shapes)}
    places = [(soaps[shape], shapes[:k].count(shape)) for k, shape in enumerate(shapes)]
    return list(soaps.values()), [soap.weights[k] for soap, k in places], [soap.gradient[k] for soap, k in places]
