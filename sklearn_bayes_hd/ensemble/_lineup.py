"""Which members a study gets, and what each is expected to weigh."""

import numpy as np

from .._base import MemberKind
from .._typing import BoolArray, IntArray
from ..voting_gibbs import SparseMember
from ._covariates import Covariates
from ._members import Member
from ._pool import Prior

COVARIATES: dict[str, MemberKind] = {"covariates": Covariates()}
_OF_VALUES, _OF_RANKS = 0.5, 0.25


def line_up(
    kinds: dict[str, MemberKind], is_covariate: BoolArray, blocks: dict[str, IntArray]
) -> list[Member]:
    """Return a member for the covariates, and those of all other columns and by block.

    A block gets the kinds that do not sample, unless there is no other.
    """
    members, features = [], None
    if is_covariate.any():
        covariates = np.flatnonzero(is_covariate)
        features = np.flatnonzero(~is_covariate)
        members = [Member(*named, covariates) for named in COVARIATES.items()]
    if not is_covariate.all():
        members += [Member(*named, features) for named in kinds.items()]
    quick = {name: k for name, k in kinds.items() if not isinstance(k, SparseMember)}
    of_blocks = (quick or kinds).items()
    for block, columns in blocks.items():
        own = columns[~is_covariate[columns]]
        if 0 < len(own) < np.sum(~is_covariate):
            members += [Member(*named, own, block) for named in of_blocks]
    return members


def prior_of(members: list[Member], noise: float) -> Prior:
    """Return the prior in which a source is some columns, as values or as ranks.

    The data can then turn from a whole source at once. The blocks together are expected
    to weigh as much as the members of all columns do.
    """
    keys = [(m.block, m.sees_ranks) for m in members if m.name not in COVARIATES]
    number_of = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    n_blocks = len({block for block, _ in keys} - {None})
    of_sources = [
        (_OF_RANKS if sees_ranks else _OF_VALUES) / (1 if block is None else n_blocks)
        for block, sees_ranks in number_of
    ]
    counts = [m.kind.n_models for m in members]
    of_models = np.repeat([m.kind.concentration for m in members], counts)
    sources = [number_of.get((m.block, m.sees_ranks), -1) for m in members]
    return Prior(of_models, np.array(of_sources), np.repeat(sources, counts), noise)
