"""Explain a run step by step."""
