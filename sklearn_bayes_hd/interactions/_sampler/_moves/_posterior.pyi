ROW_MULTIPLE: int
MOVES: tuple[str, ...]
