import numpy as np

from ..._typing import FloatArray

def split_sums(
    totals: FloatArray,
    spreads: FloatArray,
    rests: FloatArray,
    cauchy: bool,
    bit_generator: np.random.BitGenerator,
    parts: FloatArray,
) -> None: ...
