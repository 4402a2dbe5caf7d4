"""A tree is three arrays. Children come after their parent, and a right one follows its left."""

from typing import Any

import numpy as np

U = np.uint64  # an unsigned index skips numba's test for a negative one
Signed: Any = np.int64  # back again: mixing the two would give a float

# `links`, int32 (nodes, 4)
COLUMN = 0  # -1 at a leaf
LEFT = 1
BLANK_GOES_RIGHT = 2
SUBSET = 3  # a row of `subsets`, or -1 where the column is a number

# `numbers`, float64 (nodes, 5)
THRESHOLD = 0  # larger values go right
VALUE = 1  # the class or the mean
WEIGHT = 2
ERROR = 3  # the weight of other classes, or the squared error with the target's range as unit
GAIN = 4  # the impurity that the split removes

# `subsets`, uint8 (categorical splits, 32): a bit for each category, set if it goes right

TOP_NODES = 63  # these come first, in breadth-first order, and are the ones drawn
BINS = 256
BLANK = BINS - 1
