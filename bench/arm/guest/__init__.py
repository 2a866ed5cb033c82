"""What runs in the arm64 Python under qemu. Each library has a module with a `prepare`."""
