"""The set-partitioning LP, with a variable for each cluster."""
