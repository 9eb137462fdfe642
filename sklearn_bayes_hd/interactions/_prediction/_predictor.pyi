from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays
from ..._typing import FloatArray
from .._compression import PatternIndex

class Predictor:
    n_draws: int

    def __init__(
        self, index: PatternIndex, chains: Sequence[Arrays], cauchy: bool, seed: int
    ) -> None: ...
    def simplify(self, codes: NDArray[np.int32]) -> NDArray[np.int32]: ...
    def fill_draws(self, codes: NDArray[np.int32], out: FloatArray) -> None: ...
    def fill_means(self, codes: NDArray[np.int32], out: FloatArray) -> None: ...
