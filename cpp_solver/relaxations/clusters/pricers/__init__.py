"""Pricers: they find the clusters that the LP on clusters lacks."""
