import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray
from ._groups import PatternIndex

class RowPatterns:
    def __init__(self, index: PatternIndex) -> None: ...
    def count(
        self, codes: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], FloatArray]: ...
