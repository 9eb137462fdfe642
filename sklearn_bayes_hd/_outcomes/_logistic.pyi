from typing import Any

def losses_of_leads(leads: Any) -> None: ...

class Logistic:
    def __init__(
        self, labels: Any, weights: Any, n_classes: int, n_predictors: int
    ) -> None: ...
