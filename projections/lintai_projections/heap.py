"""Keeping a long process no larger than what it uses."""

from contextlib import suppress

# Set these before numpy loads. Each further thread would reserve 40 MB, and all our matrix
# products are small. On macOS numpy uses Accelerate, which reads the second.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}


class CacheSizes:
    """Of the whole process. These suit one that folds much, and then ends."""

    words = 60_000
    pages_kb = 16_000


def keep_caches_small() -> None:
    """For a process that lives long and folds a turn at a time. They fill in its first hours."""
    CacheSizes.words, CacheSizes.pages_kb = 8000, 2000


def give_back_memory() -> None:
    """glibc holds on to the room of large freed blocks that lie between small live ones."""
    import ctypes

    with suppress(AttributeError, OSError, TypeError):  # Another C library.
        ctypes.CDLL(None).malloc_trim(0)


def map_large_blocks() -> None:
    """Has glibc give a large block back when it is freed, so that any thread can use the room.

    By default it soon keeps blocks of up to 32 MB for the thread that freed them, and each of
    the text index's short-lived threads leaves a heap of its own behind.
    """
    import ctypes

    trim_threshold, mmap_threshold, arena_max = -1, -3, -8
    with suppress(AttributeError, OSError, TypeError):  # Another C library.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 512 << 10)
        mallopt(trim_threshold, 8 << 20)
        mallopt(arena_max, 1)
