"""Has glibc give large blocks back to the system as soon as they are freed.

Left alone, it learns to keep blocks of up to 32 MB, in a heap for each thread. A server's threads take turns with
large texts and their compressed forms, so each would come to hold its own store of them.
"""

import ctypes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGEST_KEPT = 4 << 20


def keep_no_large_blocks() -> None:
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT)
        mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT)
