"""The semidefinite relaxation, for few and large clusters."""
