"""Reading the posterior of any Voting Gibbs estimator: sets, tables and draws."""

from ._arviz import arviz_container
from ._findings import Findings
from ._tables import inclusion_errors

__all__ = ["Findings", "arviz_container", "inclusion_errors"]
