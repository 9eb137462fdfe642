"""Reading the posterior of any Voting Gibbs estimator: sets, tables and draws."""

from ._findings import Findings
from ._tables import inclusion_errors
