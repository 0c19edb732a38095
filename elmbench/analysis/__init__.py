"""Scores, statistics, and comparison with stored and published numbers."""
