"""Good partitions, with no proof."""
