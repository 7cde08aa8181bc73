"""Compilation, bit sets, the clock and tolerances."""
