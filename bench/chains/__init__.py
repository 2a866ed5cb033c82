"""Chains of elementwise ops around a pooling, as real networks have them."""
