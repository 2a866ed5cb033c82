"""The parts of test_differential.py: random programs, and the ways to run them."""
