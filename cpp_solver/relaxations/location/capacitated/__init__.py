"""The p-median under a capacity: a Lagrangian tree, with a knapsack for each site."""
