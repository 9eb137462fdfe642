import numpy as np

from ._mixture_moves import MixtureState

def plain_step(
    state: MixtureState, bit_generator: np.random.BitGenerator, n_rounds: int
) -> float: ...
def corrected_step(
    state: MixtureState,
    spare: MixtureState,
    log_factor: float,
    bit_generator: np.random.BitGenerator,
    n_rounds: int,
) -> tuple[bool, float, float]: ...
