"""The LP on clusters, its pricers, and branch-and-price."""
