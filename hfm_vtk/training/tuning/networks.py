"""The constants of the fit of networks, in the networks' units. docs/method.md gives the method."""

from __future__ import annotations

from typing import NamedTuple

# The stages
FIT_SHARE, FREED_SHARE, PERTURBED_SHARE = 0.92, 0.05, 0.03  # of a window's budget
GENTLENESS = 3  # divides the rate of networks that go on, which at the full rate would forget what they know
RENEWALS = 20  # how often the pattern of dye may change beyond recognition within one window
WINDOW_OVERLAP = 0.06  # at each end
LEAST_EFFORT, LEAST_SNAPSHOTS, LEAST_WEIGHTS = 10, 12, 25_000  # for a window
FILE_BYTES = 4_700_000  # of a model
CLOSING_SECONDS = 0.6  # kept back from a window for its uncertainty
EXIT_SECONDS = 0.3  # and from the whole, for saving and for Python to close
HISTORY_ROWS = 100  # of a stage

# The size, for an effort in seconds on two cores
SECONDS_A_ROOT_SAMPLE, DEFAULT_SECONDS = 0.3, (60, 390)  # more data shows more detail; 3D takes twice as long
GPU_SPEED, GPU_HASTE, GPU_POINTS = 20, 5, 4  # guesses: its pace, how much less time it gets, and its larger batch
STEP_SECONDS = 0.005  # a typical step
BASE_EFFORT, MOST_GROWTH = 30, 200
DEPTH = 6  # deep and narrow is best for the time
WIDTH, WIDTH_GROWTH, WIDTH_STEP = 48, 0.17, 16  # at the base effort, its power, and what products run fastest on
POINTS, POINTS_GROWTH, POINTS_STEP = 256, 0.2, 64  # of the residuals, a step
SAMPLES_A_POINT, NOISY_SAMPLES_A_POINT, NOISY = 4, 12, 0.1  # noisy from this share of the variance
KNOWN_A_POINT = 0.25  # from each wall or file of velocities
RATE, RATE_FALL = 0.015, 0.8  # at the base width, and the power by which wider networks learn more slowly
RENEWALS_A_WAVE, MOST_WAVES = 4, 6  # the first layer's waves in time quicken with the root of their number
ROUND, GPU_ROUND = 10, 20  # steps between turns of the optimiser's bases

# The networks
FREQUENCY = 3.0  # of the first layer's waves, in radians over the data's spread
FIRST_OUTPUT = 0.02  # the last layer's gain at the start
MOST_GAIN = 3.0  # of a hidden layer, as the RMS length of its rows; with much more, a network of sines turns chaotic


class Extra(NamedTuple):
    """A network beside those of the dye and the flow."""

    widths: tuple[int, ...] = (31, 31, 31)
    frequency: float = 2.0


EXTRAS = {"lighting": Extra((31, 31), 4.0)}  # any that is not listed is an Extra()

# Views
POINTS_A_RAY, RAY_SAMPLES = 10, 2  # and how many times more samples a step then takes
MOST_RAYS, KEPT_FRAMES = 2_000_000, 5  # in a fit, and of each view in its model
POSITIVITY = 1.0  # the weight of dye below 0, against that of the views

# The points
PLACES = 50_000  # in the region
HELD_OUT, MOST_HELD_OUT = 0.02, 20_000  # of the samples
STEADY_PECLET = 30  # gives a steady flow a unit of time
ADAPTIVITY = 0.5  # a place's chance grows with its squared residual to this power
EVEN_CHANCE = 0.3  # and all places get this much on top, against the mean
FORGETTING = 0.3  # of a place's score, at each visit


class Weighing(NamedTuple):
    """An equation's mean square is taken against the size of its own terms, and then weighs this much."""

    weight: float = 1.0
    least_size: float = 1.0  # added to that size, times the squared speed to this power:
    power: int = 0
    flattest: float = 0.1  # added to the squared gradient that it is evened by, against its mean


# The loss
EQUATIONS = {  # any that is not listed is a Weighing()
    "transport": Weighing(1.0, 1e-3, 1, flattest=0.03),
    "momentum": Weighing(0.2, 0.4, 2),
    "continuity": Weighing(1.0, 0.2, 1),
}
# Where views show no dye, the network holds only their errors, which must not be raised to count as much as the dye.
EQUATIONS_FOR_VIEWS = {"transport": EQUATIONS["transport"]._replace(flattest=1.0)}
# What crosses a plane leaves a residual that is smooth, is as large where the dye is flat, and is no error of the fit.
EQUATIONS_IN_A_SLICE = {
    "transport": EQUATIONS["transport"]._replace(flattest=1.0),
    "momentum": EQUATIONS["momentum"]._replace(weight=4.0),
}
DATA_WEIGHTS = {"dye": 30.0, "flow": 30.0}  # against the dye's variance, or the squared speed if there is no dye
SLIP_WEIGHT = 10  # times the next: to stop only the flow through a wall does not slow the flow beside it
KNOWN_WEIGHT = 0.5  # of walls and further velocities
# Each weight, and any equation's that it multiplies.
PENALTIES = {"source": (0.006, None), "force": (0.002, "momentum")}
PENALTY_STEPS = 1200  # over which they set in, so that a source can first be found
# What is known of a camera weighs as transport's squared residual does. So it rules until the flow has formed.
PRIORS = {"light": 0.1, "response": 0.005}
PRIORS_IN_A_SLICE = 20  # times as much, or the camera would be blamed for what crosses the plane
EVENING = 0.7  # residuals are divided by the local squared gradient to this power
NOISE = 0.03  # over the data's spread; data with more weighs less, by the square
TAKEOVER = 0.1  # but only as far as the equations hold, by this much of their residual. Views need them to hold.
WAIT = 300.0  # about the squared rate of change of the liveliest dye that a window holds
SMOOTHING = 0.1  # of the running measures, a round
SUPPLE_STEPS, STIFFENING, MOST_STIFFNESS = 5000, 1.5, 8  # exact equations weigh more once networks can satisfy them
OUTPUT_SPEED, MOST_SPEED_CHANGE = 0.7, 0.1  # the flow's unit against its speed, and how fast it follows, a round
VISCOUS_PRESSURE = 3  # in creeping flow it is viscosity that sets the pressure
SETTLING_ROUNDS = 100  # of the weights alone, for networks that go on

# The multipliers
CELLS_A_POINT = 3  # more, and too few residuals fall into a cell for their mean to be known
MULTIPLIER_RATE = 0.01  # faster, and they ring against the optimiser's momentum
# In steps. Times the rate, it is how much harder a cell's mean is pressed. More would enforce the data's own errors.
FIRST_MEMORY, MEMORY_GROWTH_STEPS, LATE_MEMORY = 6, 100, 3000
ALL_NOISE = 2 / 3  # a residual of this share of its terms, or more, does not move them

# Parameters that are inferred
HASTE = 3  # against the weights' rate: they may have decades to go
# For so many steps or this share of the fit, whichever ends first. A wrong diffusivity soon spoils the flow.
HELD, USUALLY_HELD = (
    {"viscosity": (1500, 0.3), "lighting": (300, 0.2), "expansion": (50, 0.05)},
    (400, 0.1),
)  # a network only if it is listed
# Without its drive, momentum would forbid the flow to form. It weighs less until then.
DRIVES, UNDRIVEN, UNDRIVEN_WEIGHT = {"expansion"}, (600, 0.35), 0.01
DOUBTED_STARTS, LIMITS = (1e-3, 0.15), (1e-6, 1e3)

# The optimiser
WARM_UP_STEPS = 100
MOMENTUM, DAMPING = 0.98, 0.04  # the damping is the share of the newest gradient in a step
FIRST_MOMENTUM_STEPS, MOMENTUM_GROWTH = 10, 1 / 25  # early gradients go stale quickly
MEMORY = 0.95  # of the second moments and the covariances
ROUNDS_BETWEEN_COPIES, MOST_SETBACKS = 20, 5  # for going back when a fit diverges

# Extrapolation
EXTRAPOLATION = {"dye": 4.0, "flow": 2.0}  # with more, the flow rings against the multipliers
NOISE_RESTRAINT = 0.3  # the way to a closer fit of the noise is a long, flat valley too
REMEMBERED_SHARE, SPANS = 1 / 8, (330, 1200)  # of the steps taken, and within these for extrapolation
SPAN_GAIN = 0.6  # the power by which a longer span allows more
EXTRAPOLATION_WARM_UP = 600, 2000  # the early path bends too quickly. A short fit waits for half of its steps.
LAST_SHARE = 0.15  # of the full rate; below it the extrapolation dies away, so that the fit settles
