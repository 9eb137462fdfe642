from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray

class GroupTable:
    full: bool
    n_groups: int
    n_edges: int
    n_families: int
    # Memoryviews, at full capacity.
    row_start: Any
    rows: Any
    counts: Any
    edges: Any
    family_start: Any
    family_members: Any

    def __init__(
        self,
        codes: NDArray[np.int32],
        copies: FloatArray,
        *,
        order: int,
        sequence: bool,
        merge: bool,
        min_family_rows: int,
        max_groups: int,
        max_rows: int,
        max_edges: int,
    ) -> None: ...
    def add_column(self, step: int) -> None: ...
    def add_late_families(self, step: int) -> None: ...
