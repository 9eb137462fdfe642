from typing import final

import numpy as np

from ..._mcmc import Arrays
from ..._typing import FloatArray
from ._chain import State
from ._inclusion import InclusionTally
from ._problem import Model
from ._tuning import Tuning

@final
class Sampler:
    @property
    def tally(self) -> InclusionTally: ...
    def __init__(
        self,
        model: Model,
        state: State,
        tuning: Tuning,
        bit_generator: np.random.BitGenerator,
    ) -> None: ...
    def current_scores(self) -> FloatArray: ...
    def settle(self, n_steps: int) -> None: ...
    def run(
        self, start: int, stop: int, tallies: bool
    ) -> tuple[FloatArray, Arrays]: ...
