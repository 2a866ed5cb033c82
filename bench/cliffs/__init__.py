"""The cliff finder: seeded problems of every sort, ranked by their time over that of a copy."""
