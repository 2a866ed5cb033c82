"""Tests compile every kernel afresh, and leave the user's cache alone. So do their subprocesses."""

import os

os.environ["POOLIR_CACHE_DIR"] = ""
