"""Voting Gibbs with Bayesian feature selection.

The names that `__all__` lacks are for the package's other parts, and not for users.
"""

from ._estimator import VotingGibbsClassifier
from ._jump._estimator import JumpModel as JumpModel
from ._member import SparseMember as SparseMember
from ._regressor import VotingGibbsRegressor
from ._subset_model import VotingGibbs as VotingGibbs
from ._subset_model import findings_of as findings_of
from ._survival import VotingGibbsSurvival

__all__ = ["VotingGibbsClassifier", "VotingGibbsRegressor", "VotingGibbsSurvival"]
