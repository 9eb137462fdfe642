from ..._typing import FloatArray, IntArray

N_LANES: int

def log_rising_factorials(
    bases: FloatArray,
    step: float,
    lengths: IntArray,
    product: FloatArray,
    out: FloatArray,
) -> None: ...
def integrate_theta(
    log_rising: FloatArray,
    rows: IntArray,
    theta: FloatArray,
    log_weights: FloatArray,
    terms: FloatArray,
    log_integral: FloatArray,
    mean_theta: FloatArray,
) -> None: ...
def tail_probability(
    alpha: float,
    theta: FloatArray,
    weights: FloatArray,
    edge: IntArray,
    n1: int,
    scratch: FloatArray,
) -> float: ...
