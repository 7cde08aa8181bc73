"""Branch-and-bound."""
