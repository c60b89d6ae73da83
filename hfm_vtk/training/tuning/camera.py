"""The constants by which a recording's faults are found, in pixels of the frames as they are binned for that."""

WORKING_SIDE, THUMBNAIL_SIDE = 384, 96  # at most
LEAST_SIDE, LEAST_FRAMES = 32, 8  # with less, a fault cannot be told from the dye
EXAMINED_FRAMES = 24  # for the faults that last
DARKEST = 0.05  # of the bright parts; less light says nothing of a gain

# Frames that are left out
BLANK, STEADY_CONTRAST = 0.4, 1.5  # a frame's contrast against that beside it, and how far that may itself be changing
LONGEST_BLANK = 0.1  # of the record
REPEATED = 0.01  # a squared change, against the largest of those around it

# What the parts of a picture must agree on
DOUBT = 1.5  # times the power of their scatter, which is taken off that of their mean
SPECTRUM_WIDTH = 0.04  # over which powers are averaged, as a share of all waves
ROBUST_ROUNDS = 3

# Flicker
BLOCK = 6  # within which the dye moves as one
LEAST_FLICKER, FLICKER_AGREEMENT = 0.002, 0.8  # from frame to frame, and the share of it that the parts must agree on

# Streaks
SEGMENTS = 4  # along the rays
MOST_FAN = 0.7  # by which the rays may draw together, from the picture's middle to its edge
WIDEST_STREAK = 0.05  # of the picture: light that a blur so wide leaves is for the fit to learn
LEAST_STREAKS, MOST_STREAKS = 0.002, 0.6  # against the light, and against the dye's own changes
STREAK_AGREEMENT, LEAST_STREAK_COUNT = 0.9, 5  # of the segments; and across the picture
STREAK_SPREAD = 0.3  # a dye's layer at a wall is straight too, but it is in one place only
WANDERING_WIDTH, LEAST_RESPONSE = 3.0, 0.3  # one frame shows only streaks finer than this blur, which is then undone
SHORT_RAY = 0.05  # against the usual evidence; a corner has less, and its streaks are not believed
MOST_OFFSET = 0.5  # of the usual light

# Spots and shadows
SPOT_WIDTH = 1.2
SHARP, USUAL_SHARPNESS = 6.5, 0.95  # a spot is so much sharper than this quantile of the picture
DYED, DYED_SHARPNESS = 0.25, 0.8  # or than this one of the pixels with so much of its contrast
LASTING, FLEETING_SHARP = 0.2, 1.4  # the share of the frames that makes it a mark; other spots must be so much sharper
SURROUND = 3  # of a spot, which is left out with it
MOST_SPOTS, MOST_SPOT_CHANGE = 0.15, 0.3  # of the picture and of its changes. With more, the spots are the dye.
LARGEST_HOLE = 0.015  # of the picture, in a mark
EDGE_WIDTH, ABRUPT = 3.0, 0.55  # a blur, and the share of an edge's slope that it takes away; a front of dye loses less
EDGE, STILL_EDGE = 3.0, 2.0  # a shadow's slope against steep dye, and against its own scatter over time
LIVELY = 0.4  # how much the dye must change beside it, against its usual change
LEAST_SHADOW, BLACK_SHADOW = 0.12, 0.25  # the length of its edge against the picture; the gain that leaves no signal
FAINTEST_SHADOW = 0.1

# Fill values, in data that is not a camera's
FILL_STEPS = 3  # that are read, of those that hold the least or the greatest value
FILL_DISTANCE, MOST_FILLED = 10, 0.4  # from the other values, in their range; and the share of the samples
