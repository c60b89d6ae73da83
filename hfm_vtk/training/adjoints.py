"""The equations run backwards: from a pull on their residuals to the pulls on the fields in them.

Autograd gives the same, but takes longer over these few small arrays than the networks' products do.
"""

from __future__ import annotations

from ..core.equations import Jet
from ..core.network import Array


def pull_on_carried(field: Jet, velocity: Array, diffusion: Array, pull: Array) -> tuple[Jet, Array, Array]:
    """Through `carried_terms`: on the field, the velocity and the diffusion."""
    on_field = Jet(0 * pull, pull, velocity[:, None] * pull, -diffusion * pull)
    return on_field, (field.grad * pull).sum(1), -(field.lap * pull).sum()


def pull_through_lighting(recorded: Jet, light: Jet, black: float, pull: Jet) -> tuple[Jet, Jet]:
    """Through `evenly_lit`: on the recording and the light."""
    signal, nothing = recorded.value - black, 0 * pull.value
    on_slope = pull.grad - 2 * pull.lap * light.grad
    on_value = pull.value - ((on_slope + pull.lap * light.grad) * light.grad).sum(0) - pull.lap * light.lap
    on_light = Jet(nothing, nothing, -signal * on_slope - 2 * pull.lap * recorded.grad, -signal * pull.lap)
    return Jet(on_value, pull.dt, on_slope, pull.lap), on_light
