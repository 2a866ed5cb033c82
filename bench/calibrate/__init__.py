"""Fits the planner's weights to timings of its candidates. docs/planner.md has the method."""
