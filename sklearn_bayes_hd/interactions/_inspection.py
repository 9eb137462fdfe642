"""The part of the estimator that reports effects in the user's columns and levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._input import check_int, check_level, column_names, column_position
from .._mcmc import Arrays, checked_on_reading, diagnose, warn_if_unmixed
from .._numerics import ignore_underflow
from .._typing import FloatArray, IntArray
from ._categorical import CategoricalClassifier
from ._compression import PatternIndex, Steps, counts_by_order, shortest_pattern
from ._encoding import as_level
from ._prediction import coefficient_draws, median_sums, sum_draws


class PatternClassifier(CategoricalClassifier):
    """A classifier whose fit leaves groups of patterns, and draws of their sums."""

    _index_: PatternIndex
    _step_columns_: IntArray
    _group_sizes_: NDArray[np.int64]
    _cauchy_: bool
    _draws_: list[Arrays]
    _prediction_seed_: int
    diagnostics_: dict[str, dict[str, Any]]

    @checked_on_reading
    def scales_(self) -> None:
        """The posterior median of each order's scale, from order 0."""
        names = [f"log_scale_{o}" for o in range(1, self._index_["order"] + 1)]
        warn_if_unmixed([self.diagnostics_[name] for name in names], "the scales")

    def _diagnose(self, draws: FloatArray) -> list[dict[str, float]]:
        """Diagnose each row of draws, which are stored chain by chain."""
        return [diagnose(row.reshape(len(self._draws_), -1)) for row in draws]

    @ignore_underflow
    def top_patterns(
        self, n: int = 10, *, level: float = 0.9
    ) -> dict[str, NDArray[Any]]:
        """List the groups of patterns with the largest effects.

        An effect is the posterior median of a group's sum, in one class's logit. The
        intercept's group is left out.

        Parameters
        ----------
        n : int, default=10
            The most entries to list.
        level : float, default=0.9
            Posterior probability between "lower" and "upper".

        Returns
        -------
        table : dict of ndarray
            Entries in falling order of absolute effect, ready for
            ``pandas.DataFrame``:

            - "pattern": the group's shortest pattern, a dict from column name to level;
            - "class": the class whose logit it adds to (of two, always the second);
            - "effect", "lower", "upper": the median and a central interval of the sum;
            - "n_rows": the number of training rows that express it;
            - "n_patterns": the number of patterns that share the sum, as a float,
              because it can outgrow 64 bits;
            - "r_hat": above 1.1, the chains disagree on this effect. If they disagree
              on the predictions too, there is a ``ConvergenceWarning``.
        """
        check_is_fitted(self)
        check_int(n, "n", low=1)
        quantiles = check_level(level)
        medians = median_sums(self._draws_)
        n_logits = medians.shape[1]
        ranking = np.argsort(-np.abs(medians[1:]), axis=None, kind="stable")
        groups, logits = np.divmod(ranking[:n] + n_logits, n_logits)
        draws = sum_draws(self._draws_, (groups, logits))
        diagnostics = self._diagnose(draws)
        # Good fits often have rival patterns, so for them the table alone says so.
        if not self.diagnostics_.get("chains", {}).get("settled", True):
            warn_if_unmixed(diagnostics, "the largest effects")
        lower, upper = np.quantile(draws, quantiles, axis=1)
        patterns = [self._describe(shortest_pattern(self._index_, g)) for g in groups]
        return {
            "pattern": np.array(patterns, dtype=object),
            "class": self.classes_[-n_logits:][logits],
            "effect": medians[groups, logits],
            "lower": lower,
            "upper": upper,
            "n_rows": self._group_sizes_[groups],
            "n_patterns": counts_by_order(self._index_).sum(axis=1)[groups],
            "r_hat": np.array([entry["r_hat"] for entry in diagnostics]),
        }

    def _describe(self, pattern: Steps) -> dict[str, Any]:
        names = column_names(self)
        codes = {self._step_columns_[step]: code for step, code in pattern.items()}
        return {names[j]: self.categories_[j][codes[j]] for j in sorted(codes)}

    @ignore_underflow
    def pattern_effect(self, pattern: Mapping[str | int, Any]) -> FloatArray:
        """Return posterior draws of one pattern's own coefficient.

        The coefficient is split from the sum of its group. If no training row
        expresses the pattern, it is drawn from its prior. If the chains disagree on it,
        there is a ``ConvergenceWarning``.

        Parameters
        ----------
        pattern : dict
            The level of each column that the pattern fixes, by name or index, as in
            `top_patterns`. For a binned column, give a bin's name or a number in it.
            The empty pattern is the intercept.

        Returns
        -------
        draws : ndarray of shape (n_stored,) or (n_stored, n_classes)
            With two classes, the coefficient in the logit of the second.
        """
        check_is_fitted(self)
        draws = coefficient_draws(
            self._index_,
            self._draws_,
            self._steps_of(pattern),
            cauchy=self._cauchy_,
            seed=self._prediction_seed_,
        )
        warn_if_unmixed(self._diagnose(draws), "this effect")
        return draws[0] if len(draws) == 1 else draws.T

    def _steps_of(self, pattern: Mapping[str | int, Any]) -> Steps:
        if not isinstance(pattern, Mapping):
            raise TypeError(
                f"pattern must be a dict from column to level; got {pattern!r}."
            )
        names = column_names(self)
        levels = {column_position(c, names, "pattern"): v for c, v in pattern.items()}
        order = self._index_["order"]
        if len(levels) < len(pattern) or len(levels) > order:
            raise ValueError(
                f"pattern must fix at most {order} columns, each once; got {pattern!r}."
            )
        columns = self._step_columns_.tolist()
        if self._index_["sequence"] and set(levels) != set(columns[: len(levels)]):
            raise ValueError(
                f"In a sequence, a pattern must fix the last columns; got {pattern!r}."
            )
        return {
            columns.index(j): int(
                self._encode(j, np.array([as_level(level)], object))[0]
            )
            for j, level in levels.items()
        }
