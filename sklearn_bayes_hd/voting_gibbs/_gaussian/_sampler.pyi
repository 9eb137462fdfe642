import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray
from ._chain import Position, Tallies
from ._problem import Model
from ._tuning import Tuning

MOVES: tuple[str, ...]
SHIFT_SCALE: float

class Sampler:
    def __init__(
        self,
        model: Model,
        position: Position,
        tuning: Tuning,
        tallies: Tallies,
        bit_generator: np.random.BitGenerator,
    ) -> None: ...
    def run(
        self, traces: FloatArray, features: NDArray[np.int32], coef: FloatArray
    ) -> tuple[int, int]: ...
