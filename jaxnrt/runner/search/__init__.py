"""The search for a chain's first topics. It is a heuristic, and ends before any draw is kept."""
