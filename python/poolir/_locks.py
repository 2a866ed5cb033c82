"""Locks that the child of a fork can take."""

import os
import threading


def fork_safe_lock() -> "threading.RLock":
    """A lock that each fork waits for, so that the child finds it free and what it guards whole.

    It lives as long as the process. A fork takes the newer locks first, so code that holds one
    must take only older ones.
    """
    lock = threading.RLock()
    os.register_at_fork(
        before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
    )
    return lock
