"""Limits the memory that a long-running process keeps without using it."""

from contextlib import suppress

# Set these before numpy loads. Each further thread would reserve 40 MB, and all our matrix
# products are small. On macOS numpy uses Accelerate, which reads the second.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}


class CacheSizes:
    """Process-wide cache sizes. The defaults suit a process that folds a lot and then exits."""

    words = 60_000
    pages_kb = 16_000


def keep_caches_small() -> None:
    """Shrinks the caches, which a long-running process would otherwise fill within hours."""
    CacheSizes.words, CacheSizes.pages_kb = 8000, 2000


def give_back_memory() -> None:
    """Makes glibc release the large freed blocks that it keeps between small live ones."""
    import ctypes

    with suppress(AttributeError, OSError, TypeError):  # The C library is not glibc.
        ctypes.CDLL(None).malloc_trim(0)


def map_large_blocks() -> None:
    """Makes glibc release a large block when it is freed, so that any thread can reuse the memory.

    By default glibc soon keeps blocks of up to 32 MB for the thread that freed them, and each of
    the text index's short-lived threads leaves a heap of its own behind.
    """
    import ctypes

    trim_threshold, mmap_threshold, arena_max = -1, -3, -8
    with suppress(AttributeError, OSError, TypeError):  # The C library is not glibc.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 512 << 10)
        mallopt(trim_threshold, 8 << 20)
        mallopt(arena_max, 1)
