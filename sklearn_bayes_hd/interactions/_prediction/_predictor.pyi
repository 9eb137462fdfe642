from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays
from ..._typing import FloatArray
from .._compression import PatternIndex

class Predictor:
    def __init__(
        self,
        index: PatternIndex,
        chains: Sequence[Arrays],
        cauchy: bool,
        seed: int,
        shifts: FloatArray,
    ) -> None: ...
    def proba_draws(self, rows: NDArray[np.int32]) -> FloatArray: ...
    def log_totals(self, rows: NDArray[np.int32], n_repeats: int) -> FloatArray: ...
