import numpy as np

from .._typing import FloatArray

def fill_polya_gamma(
    bit_generator: np.random.BitGenerator, logits: FloatArray, out: FloatArray
) -> None: ...
