"""The loops that prove: cutting planes, column generation, the tree and the reductions."""
