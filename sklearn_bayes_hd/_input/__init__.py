"""Reading what users give: parameters, labels, tables and columns by name."""

from ._column_choice import chosen_columns, column_names, column_position
from ._features import canonical_sparse
from ._labels import plain_labels
from ._parameters import as_generator, check_bool, check_int, check_level, check_n_jobs, check_option, check_real, check_seed

__all__ = ['as_generator', 'canonical_sparse', 'check_bool', 'check_int', 'check_level', 'check_n_jobs', 'check_option', 'check_real', 'check_seed', 'chosen_columns', 'column_names', 'column_position', 'plain_labels']
