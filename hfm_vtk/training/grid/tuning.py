"""The tunable constants of the fit on a grid, in pixels and frames. docs/method.md gives the method."""

from __future__ import annotations

from typing import NamedTuple


class Level(NamedTuple):
    cutoff: float  # the flow's highest wave number
    blur: float  # of the frames
    steps: int  # of the optimiser, between one tracing of the paths and the next
    stiffness: float  # the weight of momentum: the square of the travel over which it counts as much as the dye


# Blurred frames show large steps. Momentum weighs little at first, since a coarse flow cannot satisfy it.
LEVELS = (
    Level(0.08, 12, 10, 30),
    Level(0.12, 8, 12, 30),
    Level(0.2, 5, 15, 30),
    Level(0.3, 3, 20, 30),
    Level(0.45, 1.5, 30, 30),
    Level(0.65, 0.5, 40, 50),
    Level(0.9, 0.5, 60, 100),
    Level(1.2, 0.5, 100, 150),
    Level(1.5, 0.5, 150, 200),
)
SHARP = 1.0  # with less blur the dye obeys its equation, so diffusion and light can be told from it
SETTLED = 0.01  # a round that moves the flow by less than this share of its speed is the last
UNSETTLED = 0.25  # and one that moves it by more is repeated before finer detail is let in
MOST_REPEATS = 5

# The grid
FINEST_DYE = 4.0  # pictures whose dye varies over twice this many pixels or more are binned
MOST_PIXELS = 2_000_000_000  # in all frames together
TILE = {2: 300, 3: 64}  # the longest side; products with dense matrices cost more for each pixel beyond it
OVERLAP = {2: 40, 3: 14}
WINDOW, WINDOW_OVERLAP = {2: 100, 3: 40}, 10  # frames
MARGIN = {2: 16.0, 3: 7.0}  # of the cosines
REACH = {2: 6.0, 3: 1.0}  # momentum holds this far outside, so what leaves or enters the picture informs its edge

# The basis
PACE = 0.48  # splines in time for each radian by which the shortest wave is carried
MOST_PACE = 8  # for each frame
MOMENTUM_NODES, DYE_NODES = 1.05, 2.0  # to half the shortest wave. With fewer, the dye holds back flow along contours.

# The paths
TRAVEL = 2.7  # frames are grouped until the dye has moved so far, which averages their noise
MOST_GROUPED = 12
LONGEST_TRAVEL, LONGEST_INTERVAL = 24.0, 4.0  # an interval beyond both is a gap in the record
PATH_STEP = 2.5
REFINEMENT = {2: 3, 3: 2}  # of the frames, so that linear interpolation is as good as a spline
ROBUSTNESS = 0.2  # how much less a place counts whose residual is large
LIGHT_WAVES = 5  # along each side of a tile

# The loss
ROLL_OFF = 0.4  # of the cutoff. Beyond it, momentum's residual is mostly the work of eddies that the basis lacks.
SMOOTHING, SMOOTH_WAVE = 0.01, 0.1  # against the noise, and the wave number from which it grows
LEAST_SMOOTHING = 3e-4  # times the fourth power of the wave number, for data with no noise
DYE_CURVATURE, ADVECTED_SHARE = 0.5, 0.3  # the guess at the Hessian that scales the unknowns
MEMORY = 6  # of L-BFGS
PRESSURE_STEPS = 20

# The uncertainty
NOISE_SHARE, MOVEMENT_SHARE = 0.1, 0.5
UNCERTAINTY_STEP = 5.0
LOST = 0.6  # a misfit beyond which the dye was not followed
TIME_NODES=1.4
MOST_PATH_STEPS=8
PRESSURE_NODES=1.4
STEP=0.67
BT=0.7
EDGE=0.5
LIGHT=16
LB=3
RW=3
EQ=0.0
KNOWN_WEIGHT=3.0
NEIGHBOURHOOD=8.0
SUPPORT=0.3
LEAST_ERROR=0.003
LEAST_VISCOSITY=1e-6
CLEARLY_BETTER=0.8
LEAST_FLUID=64
SETTLED_IN_BUDGET=0.001
USUAL_LEVELS=7
