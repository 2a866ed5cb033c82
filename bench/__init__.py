"""The benchmark: poolir beside other libraries and the streaming floor."""
