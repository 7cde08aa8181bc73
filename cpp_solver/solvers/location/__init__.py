"""The solvers of single criteria: the p-median, the p-center, the diameter and the split."""
