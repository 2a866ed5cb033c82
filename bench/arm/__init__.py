"""Estimates AArch64's cycles without the hardware. docs/arm-estimates.md has the method."""
