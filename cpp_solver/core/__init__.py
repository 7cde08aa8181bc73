"""The vocabulary that every layer shares: problem, run, result, time budget and errors."""
