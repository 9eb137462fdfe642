"""The figures that a paper reports of any model, each with its limits."""

from ._evaluate import cross_evaluate, evaluate
from ._report import Report

__all__ = ["Report", "cross_evaluate", "evaluate"]
