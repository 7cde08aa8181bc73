"""Searches for the criteria that are location, colouring or spanning-tree problems."""
