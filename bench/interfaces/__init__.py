"""Each way of calling poolir, beside what a user would call in its place."""
