"""Groups, against a list of all the patterns."""

import math
import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklearn_bayes_hd.interactions._compression import (
    counts_by_order,
    find_groups,
    step_columns,
)
from sklearn_bayes_hd.interactions._compression._patterns import (
    group_of,
    shortest_pattern,
)
from sklearn_bayes_hd.interactions._compression._row_patterns import RowPatterns
from tests.reference.interactions import counts_by_rows, patterns_of, rows_by_pattern

many_examples = settings(max_examples=150)


@st.composite
def problems(draw):
    """Give rows, a new row that may hold unseen levels, an order and a structure."""
    n_rows, n_columns = draw(st.integers(1, 14)), draw(st.integers(1, 6))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    X = rng.integers(rng.integers(1, 5, n_columns), size=(n_rows, n_columns))
    if draw(st.booleans()):
        X[:, 0] = X[:, -1]
    new_row = np.where(
        rng.random(n_columns) < 0.7, X[0], rng.integers(-1, 3, n_columns)
    )
    order = draw(st.integers(0, n_columns))
    return X, new_row, order, draw(st.sampled_from(["all", "sequence"]))


def compress(X, order, structure, **options):
    sequence = structure == "sequence"
    columns = step_columns(X.shape[1], order, sequence)
    codes, weights = X[:, columns].astype(np.int32), np.full(len(X), 4.0)
    groups = find_groups(codes, weights, order=order, sequence=sequence, **options)
    return groups, columns.tolist()


def row_sets(groups):
    return [tuple(groups.rows[a:b].tolist()) for a, b in pairwise(groups.row_start)]


@many_examples
@given(problems())
def test_groups_and_counts_equal_the_listing(problem):
    X, _, order, structure = problem
    groups, _ = compress(X, order, structure)
    counts = counts_by_order(groups.index).toarray().tolist()
    found = sorted(zip(row_sets(groups), counts, strict=True))
    assert found == sorted(counts_by_rows(X, order, structure).items())


@given(problems())
def test_without_merging_each_pattern_is_a_group(problem):
    X, _, order, structure = problem
    groups, _ = compress(X, order, structure, merge=False)
    assert np.all(counts_by_order(groups.index).sum(axis=1) == 1)
    found = zip(row_sets(groups), groups.index["count_orders"].tolist(), strict=True)
    listed = rows_by_pattern(X, order, structure)
    assert sorted(found) == sorted((rows, len(p)) for p, rows in listed.items())


@many_examples
@given(problems(), st.booleans())
def test_a_family_partitions_its_parent(problem, merge):
    X, _, order, structure = problem
    groups, _ = compress(X, order, structure, merge=merge)
    rows = row_sets(groups)
    for start, stop in pairwise(groups.family_start):
        parent, *children = groups.family_members[start:stop]
        assert parent not in children
        assert tuple(sorted(i for c in children for i in rows[c])) == rows[parent]


@many_examples
@given(problems(), st.booleans())
def test_a_new_row_counts_its_patterns_in_each_group(problem, merge):
    X, new_row, order, structure = problem
    groups, columns = compress(X, order, structure, merge=merge)
    rows, listed = row_sets(groups), rows_by_pattern(X, order, structure)
    expected = {-1: [0] * (order + 1)}
    for pattern in patterns_of(new_row.tolist(), order, structure):
        group = group_of(groups.index, {columns.index(j): v for j, v in pattern})
        assert (None if group is None else rows[group]) == listed.get(pattern)
        entry = -1 if group is None else group
        expected.setdefault(entry, [0] * (order + 1))[len(pattern)] += 1

    counter = RowPatterns(groups.index)
    counter.count(X[-1, columns].astype(np.int32))  # must leave nothing behind
    touched, counts = counter.count(new_row[columns].astype(np.int32))
    assert dict(zip(touched.tolist(), counts.tolist(), strict=True)) == expected


@many_examples
@given(problems())
def test_shortest_pattern_is_of_the_lowest_order_in_its_group(problem):
    X, _, order, structure = problem
    groups, columns = compress(X, order, structure)
    listed = rows_by_pattern(X, order, structure)
    for group, rows in enumerate(row_sets(groups)):
        steps = shortest_pattern(groups.index, group)
        pattern = tuple(sorted((columns[step], v) for step, v in steps.items()))
        assert listed[pattern] == rows
        assert len(pattern) == min(len(p) for p in listed if listed[p] == rows)


def test_totals_add_over_each_groups_rows(monkeypatch):
    monkeypatch.setattr("sklearn_bayes_hd._memory.BATCH_VALUES", 70)
    rng = np.random.default_rng(0)
    groups, _ = compress(rng.integers(3, size=(20, 4)), 2, "all")
    values = rng.random(20)
    expected = [values[list(rows)].sum() for rows in row_sets(groups)]
    np.testing.assert_allclose(groups.totals(values), expected)


def test_counts_go_past_64_bits():
    groups, _ = compress(np.repeat([[0], [1]], 100, axis=1), 50, "all")
    expected = [0] + [float(math.comb(100, o)) for o in range(1, 51)]
    np.testing.assert_allclose(counts_by_order(groups.index).toarray()[1], expected)


@pytest.mark.parametrize("structure", ["all", "sequence"])
@pytest.mark.parametrize("max_groups", [1, 16, 17, 60])
def test_refusal_names_the_highest_order_that_fits(structure, max_groups):
    X = np.random.default_rng(0).integers(2, size=(50, 8))
    with pytest.raises(ValueError, match=f"max_groups={max_groups}") as refusal:
        compress(X, 8, structure, max_groups=max_groups)
    highest = int(re.search(r"order that fits is (\d+)", str(refusal.value))[1])
    sizes = [len(counts_by_rows(X, o, structure)) for o in (highest, highest + 1)]
    assert sizes[0] <= max_groups < sizes[1]
