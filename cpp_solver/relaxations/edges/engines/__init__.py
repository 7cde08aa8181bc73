"""What solves the LP on edges."""
