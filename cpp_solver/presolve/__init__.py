"""Steps that shrink or restate a problem before the search."""
