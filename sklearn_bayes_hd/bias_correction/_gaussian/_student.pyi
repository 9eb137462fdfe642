from ..._typing import FloatArray

MAX_COLUMNS: int

def add_log_terms(
    X: FloatArray,
    means: FloatArray,
    inverse_scales: FloatArray,
    slopes: FloatArray,
    shifts: FloatArray,
    out: FloatArray,
) -> None: ...
