"""Heuristics that propose a chain's start and settings. They end before any draw is kept."""
