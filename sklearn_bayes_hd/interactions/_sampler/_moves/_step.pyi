import numpy as np
from numpy.typing import NDArray

from ...._mcmc import Arrays
from .._problem import Model
from .._work import Work

class Sampler:
    def __init__(
        self,
        model: Model,
        state: Arrays,
        bit_generator: np.random.BitGenerator,
        work: Work,
    ) -> None: ...
    @property
    def tallies(self) -> NDArray[np.int64]: ...
    def step(self, adapt: bool = False, lift: float = 0.0) -> float: ...
