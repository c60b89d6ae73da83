"""The tests fit small networks and assess them briefly, at a quarter of the cost. The code that runs is the same.

As a script it does that for another process: `python small_fits.py -m hfm_vtk fit ...`.
"""

import runpy
import sys
from contextlib import contextmanager

from hfm_vtk.training.tuning import checks, networks

SMALL = {
    networks: {"DEPTH": 4, "WIDTH": 32, "WIDTH_STEP": 8, "POINTS": 128, "MOST_GROWTH": 1, "RATE": 0.02},
    checks: {"LOOKS": 4, "JUDGED_PLACES": 1000, "SMOOTHER_ROUNDS": 3},
}
SHIPPED = {module: {name: getattr(module, name) for name in values} for module, values in SMALL.items()}


def use(constants):
    for module, values in constants.items():
        vars(module).update(values)


@contextmanager
def as_shipped(*modules):
    """With the constants that users get, in these modules of `tuning` or else in all."""
    use({module: SHIPPED[module] for module in modules or SHIPPED})
    try:
        yield
    finally:
        use(SMALL)


if __name__ == "__main__":
    use(SMALL)
    del sys.argv[: sys.argv.index("-m") + 1]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
