"""The LP on edges, and branch-and-cut."""
