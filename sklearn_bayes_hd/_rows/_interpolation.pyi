from typing import Any

N_KNOTS: int

def positions(X: Any, table: Any, lines: Any) -> Any: ...
