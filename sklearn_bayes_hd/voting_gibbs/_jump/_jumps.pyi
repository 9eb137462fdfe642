BLOCK_SIZE: int
MOVES: tuple[str, ...]
JUMPS_PER_ROUND: int
JUMPS_ON_TALL_DATA: int
