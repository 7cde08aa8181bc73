"""The LP with a variable for each pair of items."""
