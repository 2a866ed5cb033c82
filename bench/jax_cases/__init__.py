"""What bench.jax_models times."""
