from ..._typing import FloatArray, IntArray
from .._design import Design

def along_line(
    m: FloatArray, d: FloatArray, u: float
) -> tuple[float, tuple[float, float, float], tuple[float, float, float]]: ...
def with_columns(
    w: FloatArray, x: FloatArray, columns: FloatArray, slots: IntArray
) -> tuple[float, FloatArray, FloatArray]: ...
def with_design(
    design: Design, j: int, w: FloatArray, r: FloatArray
) -> tuple[tuple[float, float], tuple[float, float]]: ...
