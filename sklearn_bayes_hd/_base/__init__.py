"""What all estimators share."""

from ._base_model import FORMAT_VERSION, BaseModel
from ._classifier import BaseClassifier, log_odds
from ._cohorts import CohortModel
from ._contributions import ExplainedModel, Terms
from ._parts import MemberKind, Training, as_teacher
from ._regressor import BaseRegressor
from ._stored import (
    check_stored,
    check_stored_indices,
    check_stored_shapes,
)
from ._survival import BaseSurvival, BayesianSurvival, follow_up_of, survival_at
