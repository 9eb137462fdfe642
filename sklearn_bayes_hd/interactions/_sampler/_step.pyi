import numpy as np

from ..._mcmc import Arrays
from ._model import Model

class Sampler:
    def __init__(
        self,
        model: Model,
        state: Arrays,
        bit_generator: np.random.BitGenerator,
        n_sweeps: int,
        n_leaps: int,
    ) -> None: ...
    def step(self, index: int, adapt: bool = False, lift: float = 0.0) -> float: ...
