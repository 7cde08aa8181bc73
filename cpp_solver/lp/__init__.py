"""The relaxation on edges, and the engines that solve it."""
