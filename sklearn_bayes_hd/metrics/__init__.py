"""Measures of predicted probabilities, risks and survival curves."""

from ._performance import performance_table
from ._probabilities import calibration_table, expected_error_rate, voting_error
from ._survival import brier_skill, brier_skill_scorer, concordance_index

__all__ = [
    "brier_skill",
    "brier_skill_scorer",
    "calibration_table",
    "concordance_index",
    "expected_error_rate",
    "performance_table",
    "voting_error",
]
