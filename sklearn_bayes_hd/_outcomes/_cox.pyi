from typing import Any

class Cox:
    def __init__(self, risk_sets: Any) -> None: ...
