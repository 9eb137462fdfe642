import numpy as np
from numpy.typing import NDArray

from ...._typing import FloatArray, IntArray, Matrix
from .._factor._surrogate import Surrogate

LOG_ALPHA_LIMITS: tuple[float, float]

def pad_rows(features: Matrix, y: IntArray) -> NDArray[np.float32]: ...

class MixtureState:
    def __init__(
        self,
        rows: NDArray[np.float32],
        alpha_prior: tuple[float, float],
        surrogate: Surrogate | None,
        labels: NDArray[np.uint8],
        theta: FloatArray,
        log_alphas: FloatArray,
    ) -> None: ...
    def set_modes(
        self, labels: NDArray[np.uint8], log_alphas: FloatArray, moments: FloatArray
    ) -> None: ...
    def take_tallies(self) -> dict[str, IntArray]: ...
    def label_entropy(self) -> float: ...
    def counts(self) -> tuple[int, FloatArray]: ...
