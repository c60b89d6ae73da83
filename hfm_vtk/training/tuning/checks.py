"""The constants by which data is measured, a method is chosen, and a fit is judged."""

# Neighbouring samples
SUSPECTS, HOT_NEIGHBOURS = 0.01, 6  # the share at each end of the values that may be hot, and whom they are set against
STRAY_NEIGHBOURS, STRAY, USUAL_SCATTER = (
    8,
    2.0,
    0.5,
)  # a vector strays by so many of their scatter, plus some of the usual
CHANGE_PROBES, LAG_STARTS, MOST_TREE_POINTS = 2000, 4, 100_000  # more only cost time
LARGE_STEP = 0.3  # the change from one snapshot to the next, against that between unrelated places
NOISE_IN_DIFFERENCE = 0.6  # half of a squared difference, with room for its error
NOISE_IN_VIEWS = 2.0  # dark pixels are noisier than the mean, and a few points along each ray add noise of their own
LEAST_RENEWAL = 0.05  # with less change over the record, against that between places, the dye is steady
RENEWED = 0.9  # the share of the greatest change at which a pattern is beyond recognition

# A first or last snapshot that was not taken when it says
FORETELLERS, MOST_SLIP_POINTS = 8, 20_000  # the snapshots from which it is extrapolated, and their points
LEAST_MATCH = 0.8  # the correlation of what is left over with the dye's rate of change
LEAST_SLIP, MOST_SLIP = 0.01, 0.3  # in intervals

# Networks or a grid
DETAIL_PROBES = 4000
DETAIL_OCTAVES = 8  # of distance from the samples' spacing; smoother dye than that suits networks anyway
EXTREMES = 0.002  # the share at each end of the values that is clipped, so that hot pixels are not taken for detail
CLEAR_GROWTH = 4  # standard errors by which a difference must grow with distance
OFF_LATTICE = 0.05  # of the spacing, since coordinates may have been rounded
FULL_LATTICE = 1.2  # in spacings: how near most points of a grid have a neighbour on each side
FEWEST_SNAPSHOTS = 4  # for networks, which could bridge fewer with a wrong flow
FEATURES = {2: (13, 30), 3: (7, 14)}  # along a side: networks are better below the first, and a grid above the second
PATCHY, PATCHY_FEATURES = 0.1, 1.5  # networks fill blank regions better, so they keep such dye for so much longer
LEAST_SIDE = {2: 48, 3: 24}  # samples along a side, below which a grid has too little to follow
LEAST_SIDE_OF_A_PAIR = {2: 32, 3: 16}  # less, since networks make nothing of two close snapshots

# Refusals and warnings
FEW_SAMPLES = 30  # with dye, in a snapshot
FEW_SHARE = 0.03  # of all samples, which is enough where there are few
FAINTEST_DYE = 0.02  # that counts, against the strongest
CHANGED, CHANGED_PAIR = 0.03, 0.5  # between snapshots, against that between places; with less, nothing can be lost
HIDDEN_TERM = 0.5  # a learnt coefficient whose term is less of the residual is only an upper bound
PATTERNLESS = 0.95  # the difference between neighbours, against that between any two places
LOST_RESIDUAL, POOR_RESIDUAL, POOR_ERROR = 0.03, 0.05, 0.2
MOSTLY_NOISE = 0.5  # a misfit, as a share of the variance
LEAST_JUDGED_STEPS = 100
LEAST_CHANGE, MOSTLY_FADING = 0.02, 0.4  # of the dye that diffusion does not explain: in itself, and against transport
ONLY_DIFFUSES = 0.4  # of the dye's change that an inferred diffusivity alone would leave
STRAIGHT, CLEAR_INERTIA = 0.08, 2  # the least acceleration: against speed times gradient, and momentum's residual
ERRORS_IN_INTERVAL = 2  # an inferred value is uncertain by so many of the velocity's expected error
STRIPED = 1e-3  # the dye's weakest squared slope against its strongest
CONTRADICTION, CLEARLY_BETTER = 3, 0.9  # the factor by which a given value is off, and the residual that shows it
MOSTLY_DIFFUSION = 0.5  # of transport's squared residual, if a wrong diffusivity is to be blamed for it
LEAST_GRADIENT = 0.2  # of the speed, over the region's spread: a uniform flow must not look compressible
LOOKS, LOOK_POINTS, LOOK_SAMPLES = 24, 512, 1024  # for a close look at a fit

# Bursts, and dye that repeats along the flow
LEAST_PAUSE = 5  # intervals; a pause that is also longer than the pattern lasts ends a burst
DYE_CHECKS, DYE_CHECK_SAMPLES = 5, 100_000  # the snapshots of a window that are searched for dye, and their samples
REPEAT_PLACES, REPEAT_SHIFTS, LONGEST_REPEAT = 200, 200, 0.6  # the last is a share of the region's length
UNLIKE, ALIKE = 0.5, 0.02  # the squared difference after a shift, against that between unrelated places
UNEVEN, DRIFTING = 0.05, 0.7  # of the intervals; the mean velocity against the RMS speed
LEAST_ALIAS = 0.04  # of the spacing in an interval. With less, the other answer is too fast to be likely.

# Sources, decay and slices
DISCOVERY_STEPS = (400, 800, 1200, 1600, 2400, 3200, 6400)
LAST_DISCOVERY = 0.6  # the share of the fit after which it is too late
EARLIER_LOOKS = (0.52, 0.77)  # of the steps: the looks that a peak, and the whole residual, are set against
BESIDE_A_WALL = 0.03  # of the region's size
STALLED, LEAST_CROSSING = 0.7, 0.06  # of the residual before, and in itself
DIVERGENT = 0.4  # continuity's multipliers against transport's. Faults of the light strain only the second.
LEAST_STRAIN, GROWING_STRAIN = 0.057, 1.1  # multipliers shrink once the equations hold, and grow where they cannot
PEAK_PLACES = 9  # of those that are judged, where the residual's mean over time is largest
LEAST_PEAK, LOCAL_SHARE = 0.7, 0.4  # of that mean, against the terms of the whole region and against those there
LASTING_PEAK = 0.6  # of the one before. In a thin layer that is still being learnt, it has fallen to 0.4 or less.
FLATTEST = 0.03  # added to the squared gradient that residuals are divided by, against its mean
DECAY_SHARE = 0.15  # of the squared residual that decay must explain. It is 0.03 or less in flows with none.

# The uncertainty of networks
MIDDLE, LATE = (0.45, 0.55, 0.65, 0.75), (0.8, 0.85, 0.9, 0.95)  # how far the fit has come when its flow is noted
# How much of each movement is the fit's own error, as measured on flows with a known answer.
TRAIL_SHARE, PERTURBATION_SHARE, BLIND_SHARE = 1.5, 1.25, 4.0
BLIND, ADRIFT = 0.01, 0.05  # a squared dye gradient against its mean, and a movement against the speed
CROSSING_ERROR = 3.0  # in a slice, against transport's residual
LEAST_MOVEMENT = 0.04  # squared, against its mean
LASTING_NOISE = 0.004  # the share of the misfit that does not average out
MOST_PERTURBATION, PERTURBATION_WAVE = 0.003, 0.7  # a stronger one would carry off any flow
JUDGED_PLACES, JUDGED_TIMES = 3000, 4
SMOOTHER_WIDTHS, SMOOTHER_FREQUENCY = (31, 31), 2.0
SMOOTHER_ROUNDS, SMOOTHER_ROUND, SMOOTHER_BATCH, SMOOTHER_RATE = 20, 10, 512, 0.02
