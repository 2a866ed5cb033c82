"""Other libraries. Each module has a `prepare` function of the type problem.Prepare."""
