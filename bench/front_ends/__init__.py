"""A layer's IR as each real front end emits it, for the benchmark and for the tests."""
