from ...._typing import FloatArray, IntArray

class LabelFactor:
    def __init__(
        self,
        class_counts: tuple[int, int],
        first_kept: IntArray,
        tied_totals: IntArray,
        exponents: tuple[int, int, int],
        nodes: FloatArray,
        weights: FloatArray,
    ) -> None: ...
    def __call__(self, from_first: int, from_second: int, alpha: float) -> float: ...
