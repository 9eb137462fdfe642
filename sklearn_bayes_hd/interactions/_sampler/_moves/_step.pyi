import numpy as np
from numpy.typing import NDArray

from ...._mcmc import Arrays
from .._problem import Model

class Sampler:
    def __init__(
        self,
        model: Model,
        state: Arrays,
        bit_generator: np.random.BitGenerator,
        n_sweeps: int,
    ) -> None: ...
    @property
    def tallies(self) -> NDArray[np.int64]: ...
    def refresh(self) -> None: ...
    def step(self, adapt: bool = False, lift: float = 0.0) -> float: ...
