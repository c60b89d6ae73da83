"""The tunable constants of the fit on a grid, in pixels and frames. docs/grid.md gives the method."""

from __future__ import annotations

from typing import NamedTuple


class Level(NamedTuple):
    cutoff: float  # the flow's highest wave number
    blur: float  # of the frames, at most
    steps: int  # of the optimiser, between one tracing of the paths and the next
    stiffness: float  # the weight of momentum: the square of the travel over which it counts as much as the dye


# Blurred frames show large steps. Momentum weighs little at first, since a coarse flow cannot satisfy it.
LEVELS = (
    Level(0.08, 12, 10, 12),
    Level(0.12, 8, 12, 12),
    Level(0.2, 5, 15, 12),
    Level(0.3, 3, 20, 12),
    Level(0.45, 1.5, 30, 12),
    Level(0.65, 0.5, 40, 20),
    Level(0.9, 0.5, 60, 40),
    Level(1.2, 0.5, 100, 60),
    Level(1.5, 0.5, 150, 80),
)
SHARP = 1.0  # with less blur the dye obeys its equation, so its diffusivity can be judged
SHARP_STEPS = 40  # at least, for a round that has cost so much to set up
BLUR_PER_SLIP = 2.5  # the blur that is needed, for each pixel of travel that the flow does not explain
SHARP_REACH = 0.75  # the need that sharp frames meet, since the dye has a width of its own
HEADROOM = 5.0  # the cutoff stays below so many times the vorticity's usual wave number
LEAST_BLURS = 8  # along a tile's longest side, or the blur leaves no picture

# A level is repeated while a round moves the flow by more than twice what is unexplained, within these shares of
# its speed. Finer waves would freeze what is still adrift along the dye's contours.
UNSETTLED = 0.03, 0.25
MOST_REPEATS, REPEAT_GROWTH = 8, 1.6  # the growth is of the steps and of the stiffness
SETTLED, SETTLED_IN_BUDGET = 0.012, 0.002  # the movement at which a fit ends, without a budget and with one
THOROUGH_FRAMES = 4  # with fewer, a budget would only be spent on fitting the noise
USUAL_STEPS = 250  # a smaller --steps shortens every level in proportion
EXIT_SECONDS, CLOSING_STEPS = 0.6, 12  # kept back for saving and closing, and for each tile's pressure
SAVED_BYTES = 3e8  # of frames in a second, which the model file holds
LEAST_ROUND, AFTER_STEPS = 2, 1 / 3  # in set-up times: what is worth beginning a round, and what follows its steps
FIRST_CHECKPOINT, SAVING_SHARE = 2, 0.1  # seconds, since it shows the flow forming; the most of the time they may take
SETUP_WORK, REPEAT_WORK = 3, 0.5  # for the progress shown, in steps at a cutoff of 1

# The grid
FINEST_DYE = 4.0  # pictures whose dye varies over twice this many pixels or more are binned
BINNED_TILE, BINNED_SIDE = 1.5, 16  # but not to less than a tile over the first, or to fewer pixels than the second
OVERHANG = 0.2  # of a pixel, by which the outermost may lie beyond the region, since coordinates are rounded
NEIGHBOURS = {2: 14, 3: 28}  # scattered samples in a pixel's quadratic, well over twice its coefficients
FALL_OFF = 5  # of their Gaussian weight, so that the furthest hardly counts
MOST_SHAPES = 8  # of a region that moves, from which the share of time with fluid is taken
LEAST_CONTRAST = 0.4  # of a frame, against the frames around it
CONTRAST_FRAMES = 5  # those frames, whose median outvotes two blank ones
MOST_PIXELS = 2_000_000_000  # in all frames together
TILE = {2: 300, 3: 64}  # the longest side; products with dense matrices cost more for each pixel beyond it
OVERLAP = {2: 40, 3: 14}
SEAM_STEP = 4  # pixels between the places at which neighbours' pressures are compared
WINDOW, WINDOW_OVERLAP = {2: 100, 3: 40}, 10  # frames
PAUSE = 20  # an interval of so many usual ones ends a window, since no splines could follow the flow through it
LEAST_FLUID = 64  # pixels, in a tile that is fitted at all
MARGIN = {2: 16.0, 3: 7.0}  # of the cosines
REACH = {2: 6.0, 3: 1.0}  # momentum holds this far outside, so what leaves or enters the picture informs its edge
BUOYANT_REACH = 3.0  # less, since a buoyant scalar is known there only as far as it moves in a frame
OUTSIDE = 0.5  # a frame says little of the scalar at a place that the flow takes further beyond it
LEAST_FRAME_SHARE = 0.01  # so that the further frame stands in where the nearer does not show a place

# The basis
PACE = 0.4  # splines in time for each radian by which the shortest wave is carried
MOST_PACE = 8  # for each frame
TIME_NODES = 1.25  # for each spline
MOMENTUM_NODES, PRESSURE_NODES, DYE_NODES = 1.05, 1.4, 2.0  # to half the shortest wave
WIDEST_CELL = 2.0  # of a dye node, in paths. In a cell that a contour bends through, the dye holds back flow along it.

# The paths
PATHS_PER_BLUR = 1.5
TRAVEL = 2.7  # a run of frames lasts until the dye has moved so far, which averages their noise
MOST_GROUPED = 12
FEWEST_RUNS = 3  # in a burst of frames, so that the flow can still change within it
LONGEST_TRAVEL, LONGEST_INTERVAL = 24.0, 4.0  # an interval beyond both is a gap in the record
PATH_STEP, MOST_PATH_STEPS = 2.5, 8
VELOCITY_STEP, SEED_STEP = 0.9, 1.4  # over the cutoff: between interpolated velocities, and between traced paths
REFINEMENT = {2: 3, 3: 2}  # of sharp frames, so that linear interpolation is as good as a spline

# The dye's weight
SURROUNDINGS = 3.0  # over which the residual and the gradient are averaged, in blurs
ROBUSTNESS = 0.2  # how much less a place counts whose residual is large
EVENNESS, FAINTEST = 0.8, 0.1  # the power by which faint dye is raised, down to this share of the mean squared gradient
LIGHT, LIGHT_PER_BLUR = 32.0, 4.0  # the distance over which light is taken to be even
KNOWN_WEIGHT = 3.0  # of a node with a wall or a measured velocity
KNOWN_STEP, WIDEST_KNOWN_STEP = 0.8, 4  # of the grid that gives the flow at those: over the cutoff, and in pixels
INSTRUMENT_BLUR = 1.5  # in blurs, which rids the Laplacian of its noise when the diffusivity is judged
CELLS_PER_BLUR = 1.5  # of the coarse grid on which a local mean is taken

# The loss
ROLL_OFF = 0.4  # of the cutoff. Beyond it, momentum's residual is mostly the work of eddies that the basis lacks.
MOST_DRAG_WEIGHT = 30.0  # against the dye, of the flow that a strong drag forbids
SMOOTHING = 0.002  # against the noise
SMOOTHING_RUNS = 10  # it falls with the runs that average the noise, up to so many
SMOOTH_WAVE, SMALLEST_EDDY = 0.1, 0.3  # the wave numbers from which it grows as their second and sixth powers
LEAST_SMOOTHING = 1e-4  # for data with no noise, at the vorticity's usual wave number
FLUTTER_SPEED, FLUTTER_WAVE = 11.0, 0.2  # a wave flutters if it is so much faster than the flow, and than this one
FLUTTER, REAL_FLUTTER = 3.0, 1e-3  # its weight, and the share of the energy from which it is believed
FLUTTER_FRAMES = 10  # it counts less in a shorter record, where even a steady trend has high frequencies
DYE_CURVATURE, ADVECTED_SHARE = 0.15, 0.7  # the guess at the Hessian that scales the unknowns
MEMORY = 6  # of L-BFGS
PRESSURE_STEPS = 40
LEAST_VISCOSITY = 1e-6

# The uncertainty, and the verdict
UNCERTAINTY_STEP, NEIGHBOURHOOD = 5.0, 8.0
SAMPLED_TIMES = 6  # for means over a tile; more only cost time
NOISE_LAG = 2  # pixels this far apart share their dye but not their noise
LEAST_NEARNESS = 0.3  # of the runs around a time. With less, as in a gap, their dye counts for less too.
COMMON_NOISE = 0.3  # the share of the mean misfit that is added everywhere, since a local one may be small by chance
QUIET, NOISE_MARGIN = 0.25, 3  # the quantile of the frames' disagreement that is noise, and the multiple that still is
FAINTEST_PATTERN = 0.1  # added to the squared gradient, so that blank places do not count as lost
NOISE_SHARE, MOVEMENT_SHARE = 0.2, 1.0  # of their squares that is error, as measured on flows with a known answer
LEAST_ERROR, BLIND_ERROR = 0.004, 0.6  # of the speed
RESIDUAL_SHARE = 1.5  # the least error, against transport's residual
ROOT_SHARE = 0.55  # or against its root, if that is less: most of a large residual is dye that no flow would explain
BLIND_SLOPE = 0.01  # of the mean squared gradient
BETTER_DIFFUSIVITY, BETTER_VISCOSITY = 0.9, 0.5  # the share of the residual that they must leave, to contradict
SUSPECT, RIVAL_ROUNDS = 0.15, 3  # the transport residual from which a given viscosity is tried against a free one
LOST = 0.15  # the share of the squared gradient, beyond the noise, on which a run's frames disagree if it is lost
COHERENT, MISMATCH = 0.8, 0.12  # a tile is lost if they agree on less, and differ by more of the dye's spread
PATTERNED = 0.4  # with less agreement a tile is blank
STRIPED = 2e-3  # the weakest squared slope against the strongest
LEAST_TRAVEL, MOSTLY_UNEXPLAINED = 0.02, 0.5

# The pilot
PILOT_FRAMES, PILOT_ROUNDS = 12, 14
PILOT_WAVES = 18  # the cutoff times the region's size, beyond which networks do worse
PILOT_RESIDUAL = 0.06  # of transport, from which the frames count as explained
PILOT_ERROR = 0.3  # beyond which so much is blank that networks, which fill blanks better, are chosen
PILOT_SAMPLES = 200_000  # in a snapshot that is not a grid; more take too long to put on one
