"""The limit on what one fit may allocate beyond its input."""

MAX_BYTES = 2**32


def check_memory(n_bytes: float, *, cause: str, remedy: str) -> None:
    """Refuse an allocation above the limit. `remedy` is a whole sentence."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{cause} would take more memory than the limit of "
            f"{MAX_BYTES / 2**30:g} GiB. {remedy}"
        )
