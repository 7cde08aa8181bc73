"""What doubles can resolve, and what `optimal` promises."""

# No partition beats an optimal one by this share of its scale: see `model/pool.py`.
OPTIMALITY = 1e-7
# Shares of the summed magnitudes of a sum's terms.
VALUE_NOISE = 2e-15  # the error in a partition's value
ROUNDING = 1e-14  # the margin that a bound leaves for its own error
RESOLUTION = 1e-12  # the finest gap that bounds with such margins can be expected to close

EXACT_VALUE = 2.0**50  # whole numbers add up exactly below this
ORDINARY_WEIGHT = 1024.0  # once scaled: well above the LP solvers' absolute tolerances
HUGE_RATIO = 1e4  # to an ordinary weight, past which a weight drowns the others in an LP
