"""Reading what users give: parameters, labels, tables and columns by name."""

from ._blocks import check_blocks, chosen_blocks
from ._by_name import class_shares, values_by_name
from ._categories import GAP, Coding, as_mixed_table
from ._column_choice import (
    chosen_columns,
    coding_of,
    column_labels,
    column_names,
    column_position,
    column_positions,
    covariate_mask,
    design_names,
    evaluate_selectors,
    evaluated_parameters,
    values_by_column,
)
from ._column_names import check_column_count, check_column_names, forget_column_names
from ._constant_columns import flatten_rounding_noise
from ._copied_rows import row_groups, warn_if_rows_are_copied
from ._design import read_design
from ._features import canonical_sparse, read_numbers
from ._frames import (
    as_frame,
    column_values,
    is_categorical,
    like_frame,
    row_index,
    unannotated,
    without_pandas,
)
from ._labels import (
    position_of_label,
    read_cohorts,
    read_groups,
    read_labels,
    read_outcomes,
    read_weights,
    warn_if_misaligned,
)
from ._parameters import (
    as_generator,
    check_bool,
    check_int,
    check_level,
    check_n_jobs,
    check_option,
    check_real,
    check_run_parameters,
    check_seed,
)
from ._sequences import SPLIT_ADVICE, look_like_sequences, refuse_bare_strings
from ._times import read_survival, read_times
from ._values import is_missing, plain_text, unmasked
