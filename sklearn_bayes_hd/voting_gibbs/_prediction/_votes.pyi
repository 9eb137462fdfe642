import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray, IntArray

TILE_ROWS: int

def fill_tile(
    rows: NDArray[np.floating],
    source: IntArray,
    center: FloatArray,
    scale: FloatArray,
    means: FloatArray,
    tile: FloatArray,
) -> None: ...
def add_votes(
    tile: FloatArray,
    bounds: IntArray,
    features: IntArray,
    weights: FloatArray,
    row_keys: NDArray[np.uint64] | None,
    first_voter: int,
    out: FloatArray,
) -> None: ...
