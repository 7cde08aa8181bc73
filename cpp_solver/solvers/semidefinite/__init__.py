"""The semidefinite relaxation, and branch-and-bound on it."""
