"""The estimator."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._base import check_stored, check_stored_shapes
from .._input import check_bool, check_int, check_option, check_real
from .._mcmc import Assessment, SampledClassifier, standardized_proba
from .._memory import check_memory
from .._rows import Rows
from .._typing import FloatArray, Seed
from ._compression import (
    DEFAULT_MAX_GROUPS,
    distinct_rows,
    find_groups,
    patterns_per_row,
    step_columns,
)
from ._inspection import PatternClassifier
from ._prediction import Predictor, unseen_probes
from ._priors import check_prior_scales, prior_medians
from ._sampler import (
    InteractionChain,
    automatic_lengths,
    build_model,
    storage_capacity,
)
from ._stored import check_index

# A row's unseen patterns make much of the error and cost no storage. So they are drawn
# about this often, which may be several times for each stored draw.
_UNSEEN_DRAWS, _MOST_REPEATS = 720, 8


class CompressedInteractionLogistic(PatternClassifier, SampledClassifier):
    """Bayesian logistic regression on all interactions of categorical columns.

    A pattern of order o fixes the levels of o columns, and a row's logit is the sum of
    the coefficients of the patterns it expresses. Each order has a prior scale that is
    learned from the data. Patterns that the same training rows express are sampled as
    one sum, and split again at prediction, which changes the cost but not the model.

    Read more in the :ref:`User Guide <interactions>`.

    Parameters
    ----------
    order : int, default=2
        The most columns in a pattern. Capped at the number of columns.
    structure : {"all", "sequence"}, default="all"
        With "all", a pattern fixes any columns. With "sequence", it fixes the last o,
        and the last column is the latest symbol.
    coef_prior : {"cauchy", "gaussian"}, default="cauchy"
        The distribution of a coefficient. "cauchy" expects most to be tiny and a few
        to be large.
    prior_scales : array-like of shape (order + 1,), default=None
        The intercept's scale, then the prior median of the scale of each order. Extra
        entries are ignored. The default is 2.5 for the intercept; for an order o of
        which a row expresses m patterns, it is ``1 / (o**2 * m)`` under "cauchy"
        and ``2 / (o**1.5 * sqrt(m))`` under "gaussian".
    log_scale_sd : float, default=0.75
        The prior standard deviation of each log scale but the intercept's, at most 5.
        0 fixes the scales at `prior_scales`.
    compress : bool, default=True
        False samples one coefficient per pattern: the same model, more slowly.
    categorical_features : array-like of int, str or bool, or callable, default=None
        Numeric columns that must not be binned: indices, names, a mask or a
        ``make_column_selector``. See :ref:`inputs` for how columns are read.
    n_bins : int, default=4
        Under "all", a numeric column with more than 10 distinct values is cut at its
        training quantiles into this many bins. A value on an edge goes to the lower.
    max_groups : int, default=500000
        Bounds time and memory. Past it, `fit` raises an error that names the highest
        order that fits.
    class_prior : array-like of shape (n_classes,) or dict, default=None
        The class probabilities in the population to be predicted, if the training rows
        were sampled by class. Each draw's logits shift by the log of the prior over the
        training share. The effects and scales do not change.
    n_chains : int, default=4
        The number of Markov chains.
    n_warmup : int or "auto", default="auto"
        Steps that each chain takes before its first draw. "auto" takes 20 to 100, the
        fewer for a larger model, and under "all" more if the chains still drift.
    n_draws : int or "auto", default="auto"
        Draws from each chain. "auto" goes on until the predictions have settled, and
        stores as many draws as fit in 25 MB, but at least 32 for each class beyond the
        first. Of a given number, as many are stored as fit in 256 MB.
    warm_start : bool, default=False
        Whether `fit` continues the earlier chains, up to a new total of `n_draws`.
    n_jobs : int, default=None
        The number of chains to run at once. It does not affect the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the chains, and the splits at prediction.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    n_patterns_ : int
        The number of patterns that training rows express, with the empty one. Exact
        below 2**53.
    n_groups_ : int
        The number of sums sampled for each logit.
    scales_ : ndarray of shape (order + 1,)
        The posterior median of each order's scale, from order 0. Reading it gives a
        ``ConvergenceWarning`` if the chains disagree on the scales.
    prior_scales_ : ndarray of shape (order + 1,)
        The prior medians in effect.
    categories_ : list of ndarray
        Each column's levels, with None for missing values. Those of a binned column
        are the names of its bins.
    bin_edges_ : list of (ndarray or None)
        The edges between a column's bins, as numbers or dates, or None if it was not
        binned.
    n_warmup_ : int
        The warm-up steps that each chain took.
    n_draws_ : int
        The draws that each chain made.
    diagnostics_ : dict
        The "r_hat" and "ess" of "log_likelihood", "log_scale_1", "log_scale_2" and
        so on. Under "chains" are the Monte Carlo error of the predictions, whether they
        have "settled", and each move's "acceptance". See :ref:`diagnostics`.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if all were strings.

    See Also
    --------
    sklearn_bayes_hd.datasets.make_windows : Turn a sequence into rows and labels.

    References
    ----------
    L. Li, "Bayesian Classification and Regression with High Dimensional Features",
    PhD thesis, University of Toronto, 2007.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_bayes_hd import CompressedInteractionLogistic
    >>> X = np.random.default_rng(0).choice(["a", "b", "c"], size=(200, 4))
    >>> y = (X[:, 0] == "a") & (X[:, 2] == "c")
    >>> model = CompressedInteractionLogistic(random_state=0).fit(X, y)
    >>> model.predict([["a", "b", "c", "b"], ["a", "b", "b", "new"]])
    array([ True, False])
    >>> model.top_patterns(1)["pattern"][0]
    {'x0': 'a', 'x2': 'c'}
    """

    _speed_advice = "To shorten it, lower order or raise n_jobs."

    def __init__(
        self,
        order: int = 2,
        *,
        structure: str = "all",
        coef_prior: str = "cauchy",
        prior_scales: ArrayLike | None = None,
        log_scale_sd: float = 0.75,
        compress: bool = True,
        categorical_features: ArrayLike | None = None,
        n_bins: int = 4,
        max_groups: int = DEFAULT_MAX_GROUPS,
        class_prior: ArrayLike | Mapping[Any, float] | None = None,
        n_chains: int = 4,
        n_warmup: int | str = "auto",
        n_draws: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.order = order
        self.structure = structure
        self.coef_prior = coef_prior
        self.prior_scales = prior_scales
        self.log_scale_sd = log_scale_sd
        self.compress = compress
        self.categorical_features = categorical_features
        self.n_bins = n_bins
        self.max_groups = max_groups
        self.class_prior = class_prior
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.n_draws = n_draws
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        check_int(self.order, "order", low=0)
        check_option(self.structure, "structure", ("all", "sequence"))
        check_option(self.coef_prior, "coef_prior", ("cauchy", "gaussian"))
        check_prior_scales(self.prior_scales)
        check_real(self.log_scale_sd, "log_scale_sd", low=0, high=5, closed="both")
        check_bool(self.compress, "compress")
        check_int(self.n_bins, "n_bins", low=2)
        check_int(self.max_groups, "max_groups", low=1)

    def _bins_numbers(self) -> bool:
        return self.structure == "all"

    def _fit(self, training: Rows) -> None:
        X, y = training.X, training.y
        order = min(int(self.order), X.shape[1])
        sequence = self.structure == "sequence"
        self._cauchy_ = self.coef_prior == "cauchy"
        self._step_columns_ = step_columns(X.shape[1], order, sequence)
        rows, positions = distinct_rows(X[:, self._step_columns_])
        groups = find_groups(
            rows,
            np.bincount(positions).astype(np.float64),
            order=order,
            sequence=sequence,
            merge=bool(self.compress),
            max_groups=int(self.max_groups),
        )
        self._index_ = groups.index
        self.n_patterns_ = int(groups.index["counts"].sum())
        self.n_groups_ = len(groups.row_start) - 1
        per_row = patterns_per_row(X.shape[1], order, sequence)
        self.prior_scales_ = prior_medians(self.prior_scales, per_row, self._cauchy_)

        n_classes = len(self.classes_)
        check_memory(
            32 * self._n_chains * n_classes * (self.n_groups_ + len(rows)),
            cause=f"n_chains={self.n_chains} with {n_classes} classes and "
            f"{self.n_groups_} groups",
            remedy="Lower order or n_chains, or merge rare classes.",
        )
        class_counts = np.zeros((len(self.classes_), len(rows)))
        np.add.at(class_counts, (y, positions), 1)
        model = build_model(
            groups,
            class_counts,
            cauchy=self._cauchy_,
            prior_scales=self.prior_scales_,
            log_scale_sd=float(self.log_scale_sd),
        )
        self._group_sizes_ = model.group_sizes.astype(np.int64)
        capacity = storage_capacity(
            model.group_successes.size,
            n_classes,
            self._n_chains,
            automatic=self.n_draws == "auto",
        )
        scale_names = [f"log_scale_{o}" for o in range(1, order + 1)]
        self._sample(
            partial(InteractionChain, model, capacity),
            trace_names=["log_likelihood", *scale_names],
            data=[X, y],
            budget=automatic_lengths(model, sequence=sequence),
            assess=partial(self._assess, rows),
        )
        self._n_repeats_ = min(max(_UNSEEN_DRAWS // self._n_stored, 1), _MOST_REPEATS)
        medians = [np.exp(np.median(self._traces_[name])) for name in scale_names]
        self.scales_ = np.array([self.prior_scales_[0], *medians])

    @property
    def _n_stored(self) -> int:
        return sum(len(chain["numbers"]) for chain in self._draws_)

    def _assess(self, rows: NDArray[np.int32]) -> Assessment:
        sequence = self._index_["sequence"]
        probes = unseen_probes(rows, sequence=sequence, n_stored=self._n_stored)
        # Unshifted, so that the draws do not depend on class_prior.
        proba = self._predictor(np.zeros(len(self.classes_))).proba_draws(probes)
        return Assessment(standardized_proba(proba), {})

    def _predictor(self, shifts: FloatArray) -> Predictor:
        return Predictor(
            self._index_, self._draws_, self._cauchy_, self._prediction_seed_, shifts
        )

    def _log_proba(self, X: NDArray[np.int32]) -> FloatArray:
        predictor = self._predictor(self._log_prior_ratio_)
        return predictor.log_totals(X[:, self._step_columns_], self._n_repeats_)

    def _proba_drawer(self) -> Callable[[NDArray[np.int32]], FloatArray]:
        predictor = self._predictor(self._log_prior_ratio_)
        return lambda X: predictor.proba_draws(X[:, self._step_columns_])

    def _migrate(self, version: int) -> None:
        super()._migrate(version)
        if version < 2:
            self._n_repeats_ = 1
            for chain in self._draws_:
                stride = chain.pop("stride")
                chain["numbers"] = np.arange(0, self.n_draws_, stride, dtype=np.int64)
                chain["n_made"] = self.n_draws_

    def _check_stored(self) -> None:
        super()._check_stored()
        check_stored(
            self._n_repeats_ in range(1, _MOST_REPEATS + 1), "n_repeats is wrong"
        )
        check_index(self._index_, len(self._step_columns_), self.n_groups_)
        n_classes = len(self._log_prior_ratio_)
        n_logits = 1 if n_classes == 2 else n_classes
        n_draws = len(self._draws_[0]["numbers"])
        check_stored(n_classes > 1 and n_draws > 0, "it has no draws")
        for chain in self._draws_:
            check_stored_shapes(chain, (self.n_groups_, n_logits, n_draws), "sums")
            check_stored_shapes(
                chain, (self._index_["order"] + 1, n_draws), "log_scales"
            )
