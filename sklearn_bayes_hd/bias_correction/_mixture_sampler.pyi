import numpy as np

from ._mixture_moves import MixtureState

def exact_log_likelihood(state: MixtureState) -> float: ...
def plain_step(
    state: MixtureState, bit_generator: np.random.BitGenerator, n_rounds: int
) -> None: ...
def exact_step(
    state: MixtureState,
    spare: MixtureState,
    log_factor: float,
    bit_generator: np.random.BitGenerator,
    n_rounds: int,
) -> tuple[bool, float, float]: ...
