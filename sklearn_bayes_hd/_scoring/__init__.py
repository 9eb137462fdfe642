"""The metrics of a validation under any weights of the rows, and their limits."""

from ._classes import ObservedClasses, positive_class
from ._cohorts import mean_over_cohorts
from ._limits import INFLATION, Observed, Table, bootstrap_table, read_patients
from ._numbers import ObservedNumbers
from ._survival_models import observed_times, predicted_risks
from ._times import ObservedTimes, aalen_johansen, cox_slope
