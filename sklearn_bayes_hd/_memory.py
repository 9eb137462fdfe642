"""The limit on what one fit may allocate beyond its input, and work in batches."""

from collections.abc import Iterator

MAX_BYTES = 2**32
# The values in a batch: few enough not to matter in memory, or to stay in the cache.
BATCH_VALUES, CACHED_VALUES = 2**20, 2**16


def check_memory(n_bytes: float, *, cause: str, remedy: str) -> None:
    """Refuse an allocation above the limit. `remedy` is a whole sentence."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{cause} would take more memory than the limit of "
            f"{MAX_BYTES / 2**30:g} GiB. {remedy}"
        )


def batches(count: int, width: int, *, is_cached: bool = False) -> Iterator[slice]:
    """Cut `count` items, of `width` values each, into batches."""
    size = 1 + (CACHED_VALUES if is_cached else BATCH_VALUES) // max(width, 1)
    return (slice(i, min(i + size, count)) for i in range(0, count, size))
