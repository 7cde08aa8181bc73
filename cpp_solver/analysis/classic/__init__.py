"""The classic heuristics, on plain arrays. SciPy and scikit-learn do the work where they can."""
