"""Running a fit's chains or folds side by side, and reporting how far they are."""

from ._progress import Progress, check_size, progress_of
from ._run import raise_if_stopped, report_progress, run_tasks
