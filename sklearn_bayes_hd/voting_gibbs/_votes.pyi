import numpy as np
from numpy.typing import NDArray

from .._typing import FloatArray, IntArray

def add_votes(
    tile: FloatArray,
    bounds: IntArray,
    columns: IntArray,
    weights: FloatArray,
    row_keys: NDArray[np.uint64] | None,
    first_voter: int,
    out: FloatArray,
) -> None: ...
