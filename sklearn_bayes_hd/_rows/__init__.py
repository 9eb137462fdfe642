"""The training rows as one value, and what every method derives from them."""

from ._centring import COVARIATE, Centring, centring_towards
from ._folds import (
    Split,
    check_cv_parameter,
    check_splits,
    inner_splits,
    relatives_of,
    stratified_folds,
)
from ._near_duplicates import near_duplicates_of
from ._oddities import listed, warn_of_odd_values, warn_of_wild_rows, wild_rows
from ._profile import Profile
from ._ranks import N_KNOTS, Knots, knots_of, ranks_of
from ._row_scaling import RowScaling
from ._rows import Rows
from ._sample import take_columns, values_at
from ._standardization import Standardization, filled, has_nan, standardization_of
from ._weights import design_effects, independent
from ._within_cohorts import split_rows, within_cohorts
