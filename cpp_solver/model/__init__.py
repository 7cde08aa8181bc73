"""The request, the problem that it makes, and the result."""
