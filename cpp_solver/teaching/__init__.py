"""Explain a run, compare bounds, judge a partition, and run the classic methods."""
