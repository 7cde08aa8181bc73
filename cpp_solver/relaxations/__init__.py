"""Where lower bounds come from."""
