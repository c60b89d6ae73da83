"""A fluid that thins with shear, by Carreau and Yasuda's law. The viscosity that is given is its limit at high shear.

The local viscosity is a field of its own, so momentum needs no second derivatives beyond the Laplacian.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..core.arrays import Array
from .declarations import Effect, Equation, Field, State
from .operators import advection, diffusion, residual
from .parameters import Numbers, Units


def thickening(grad: Array, law: Sequence[Array]) -> Array:
    """The local viscosity over its limit, for this velocity gradient."""
    ratio, time, index, sharpness = law
    axes = range(len(grad))
    squared_rate = residual((grad[i][j] + grad[j][i]) ** 2 for i in axes for j in axes) / 2
    shear = (time**2 * squared_rate + 1e-12) ** (sharpness / 2)
    return 1 + (ratio - 1) * (1 + shear) ** ((index - 1) / sharpness)


def _viscous_terms(s: State) -> dict[str, Array]:
    """Of ∇·(ν (∇u + ∇uᵀ)), where ν is the limit times (1 + f)²."""
    root, u = 1 + s.thickness.value, s.velocity
    strain = u.grad + u.grad.swapaxes(0, 1)
    return {
        "diffusion": diffusion(u.lap, s.viscosity * root**2),
        "thinning": -2 * s.viscosity * root * advection(s.thickness.grad, strain),
    }


def _law(s: State) -> dict[str, Array]:
    return {"field": 1 + s.thickness.value, "law": -(thickening(s.velocity.grad, s.shear_thinning)[None] ** 0.5)}


SHEAR_THINNING = Effect(
    when=("shear_thinning",),
    parameters=(
        Numbers(
            "shear_thinning",
            "Carreau-Yasuda: the viscosity at rest over that at high shear, which --viscosity then is; the relaxation "
            "time; and the exponents n and a. The preset is for times in seconds.",
            {"ratio": Units(), "time": Units(time=1), "n": Units(), "a": Units()},
            # Cho and Kensey, Biorheology 28, 241 (1991): 56 and 3.45 mPa s.
            presets={"blood": (56 / 3.45, 1.902, 0.22, 1.25)},
        ),
    ),
    fields=(Field("thickness", "viscosity"),),
    equations=(Equation("rheology", steep="thickness"),),
    terms={"momentum": _viscous_terms, "rheology": _law},
)
