"""Compare bounds, judge a partition, and run the classic methods."""
