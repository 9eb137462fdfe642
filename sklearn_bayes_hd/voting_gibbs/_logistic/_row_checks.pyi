from numpy import float32
from numpy.typing import NDArray

from ..._typing import FloatArray
from .._design import Design

def along_line(
    m: FloatArray, d: NDArray[float32], u: float
) -> tuple[float, tuple[float, float, float], tuple[float, float, float]]: ...
def with_columns(
    w: NDArray[float32], x: NDArray[float32], columns: NDArray[float32]
) -> tuple[FloatArray, NDArray[float32], float]: ...
def with_design(
    design: Design, w: FloatArray, r: FloatArray
) -> tuple[list[tuple[float, float]], list[list[float]]]: ...
