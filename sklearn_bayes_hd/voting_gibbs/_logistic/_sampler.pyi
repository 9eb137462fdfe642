from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._mcmc import Arrays
from ..._typing import FloatArray
from ._chain import Subsets
from ._model import Model
from ._tuning import Tuning

@final
class Sampler:
    def __init__(
        self,
        model: Model,
        subsets: Subsets,
        tuning: Tuning,
        inclusion_sums: FloatArray,
        bit_generator: np.random.BitGenerator,
    ) -> None: ...
    def current_logits(self) -> FloatArray: ...
    def run(
        self, n_steps: int, tallied: NDArray[np.int32]
    ) -> tuple[FloatArray, Arrays]: ...
