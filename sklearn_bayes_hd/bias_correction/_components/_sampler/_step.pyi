from enum import IntFlag

import numpy as np

from ._state import MixtureState

class Move(IntFlag):
    SWEEP = 1
    SWAP = 2
    JUMP = 4
    THETA = 8
    ALPHAS = 16
    ALL = 31

def log_factor_of(state: MixtureState, exact: bool = ...) -> float: ...
def surrogate_step(
    state: MixtureState,
    bit_generator: np.random.BitGenerator,
    n_rounds: int,
    moves: int = ...,
) -> None: ...
def exact_step(
    state: MixtureState,
    backup: MixtureState,
    log_factor: float,
    bit_generator: np.random.BitGenerator,
    n_rounds: int,
    moves: int = ...,
) -> tuple[bool, float, float]: ...
