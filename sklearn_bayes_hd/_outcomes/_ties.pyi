import numpy as np

from .._typing import FloatArray, IntArray

def tied_hazards(
    ratios: FloatArray,
    weights: FloatArray,
    bounds: IntArray,
    bit_generator: np.random.BitGenerator | None,
) -> FloatArray: ...
