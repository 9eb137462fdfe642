from typing import Any

class Logistic:
    def __init__(
        self, labels: Any, weights: Any, n_classes: int, n_predictors: int
    ) -> None: ...
