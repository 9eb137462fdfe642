from typing import final

import numpy as np
from numpy.typing import NDArray

from ..._typing import FloatArray

@final
class InclusionTally:
    def aim(
        self, sums: FloatArray, shortlist: NDArray[np.int32], stride: int
    ) -> None: ...
