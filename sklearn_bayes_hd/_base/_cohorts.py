"""What a model learns of its cohorts, and its copies for one cohort."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from .._input import class_shares, position_of_label, warn_if_misaligned
from .._numerics import ignore_underflow, single_threaded_blas
from .._outcomes import Outcome, StatedShares, one_intercept, random_intercepts
from .._rows import COVARIATE, Centring, Rows, Standardization, centring_towards
from .._tasks import check_size
from .._typing import FloatArray, Matrix
from ._adaptation import Adaptation, means_by_cohort, regression_dilution
from ._classifier import BaseClassifier
from ._contributions import ExplainedModel
from ._study import column_blocks

# The means of fewer rows would give those rows away, and are not kept.
_LEAST_CENTRED_ROWS = 3
# A new cohort's intercept varies at least this much a priori, in squared score units.
_LEAST_PRIOR_VARIANCE = 0.2


class CohortModel(ExplainedModel):
    """A model that is fitted within cohorts. `_fit` gets rows that are centred."""

    # Whether `_fit` gives each cohort an intercept, and so needs no centred covariates
    _fits_cohort_intercepts: ClassVar[bool] = False
    # Whether each row may be rescaled to its assay's usual level and spread
    _may_scale_rows: ClassVar[bool] = False

    _reference_: dict[str, Any]
    _cohort_table_: Mapping[str, Any] = MappingProxyType({})

    @abstractmethod
    def _link_scores(self, X: Matrix) -> FloatArray:
        """Return the scores of checked rows by output and row, for a usual cohort."""

    def _held_out_scores(self, fitted: FloatArray) -> FloatArray:
        """Return the training rows' scores as new rows would get them."""
        return fitted

    def _set_formula(self) -> None:
        """Make any public coefficients follow the adaptation and the columns of X."""

    def _baseline(self, outcome: Any, scores: FloatArray, prior: Any = None) -> Any:
        """Return these rows' log baseline hazard, or None for other outcomes."""

    def _remember(self, rows: Rows) -> None:
        super()._remember(rows)
        check_size(
            rows.outcome.n_outputs,
            "classes",
            slow=30,
            most=100,
            advice="Merge rare ones, or use BiasCorrectedGaussianNB.",
        )
        self._reference_ = {
            "columns": rows.standardization._asdict(),
            "blocks": column_blocks(self),
            "unit": rows.outcome.score_unit,
            "null_scores": rows.outcome.null_scores(),
        }

    def _finish(self, rows: Rows) -> None:
        if rows.uncentred is not None and rows.centring is not None:
            with single_threaded_blas():
                self._learn_cohorts(rows.uncentred, rows.centring.of_features())
        else:
            self._set_formula()

    def _learn_cohorts(self, rows: Rows, centring: Centring) -> None:
        """Estimate each cohort's adjustment, and then that for an unknown cohort."""
        cohorts, n_cohorts = rows.outcome.cohorts, rows.outcome.n_cohorts
        assert cohorts is not None
        outcome, X = replace(rows.outcome, cohorts=None), rows.by_row
        centred = self._link_scores(centring.apply(X, cohorts))
        batch_effects = self._link_scores(X) - centred
        scores, unit = self._held_out_scores(centred), self._reference_["unit"]
        effects = random_intercepts(outcome, scores, cohorts, n_cohorts, unit)
        intercepts = outcome.own_contrasts.T @ effects.means
        known = scores + intercepts[:, cohorts]

        sizes, baseline = np.bincount(cohorts), self._baseline(outcome, known)
        is_small = sizes < _LEAST_CENTRED_ROWS
        centring.factors[is_small], centring.offsets[is_small] = 1, 0
        # One more row, like the mean of all, gives every class a share of each cohort.
        means = sizes * means_by_cohort(outcome.targets, cohorts)
        means = (means + outcome.targets.mean(axis=1, keepdims=True)) / (sizes + 1)
        self._cohort_table_ = {
            "centring": centring._asdict(),
            "shifts": intercepts - is_small * means_by_cohort(batch_effects, cohorts),
            "variances": effects.variances,
            "between": effects.between,
            "null_scores": outcome.link(means),
            "log_prior_ratio": self._log_prior_ratio_,
            "shared_baseline": baseline,
            "baselines": [
                self._baseline(outcome.take(own), known[:, own], baseline)
                for own in (np.flatnonzero(cohorts == c) for c in range(n_cohorts))
            ],
        }

        unknown = self._with_covariate_weights()
        of_features = scores - unknown.covariate_scores(X)
        slope, variance = regression_dilution(
            outcome.own_contrasts @ of_features,
            outcome.own_contrasts @ batch_effects,
            cohorts,
        )
        unknown = unknown._replace(slope=slope, weights=(1 - slope) * unknown.weights)
        raw = unknown.adjusted(X, scores + batch_effects)
        shift = means_by_cohort(known - raw, cohorts).mean(axis=1)
        unknown = unknown._replace(
            shift=shift,
            log_prior_ratio=self._log_prior_ratio_,
            log_hazards=self._baseline(outcome, raw + shift[:, None]),
        )
        self._adapt(unknown, variance + effects.between * (1 + 1 / n_cohorts))

    def _with_covariate_weights(self) -> Adaptation:
        """Return an adaptation with the covariates' slopes, by finite differences."""
        columns = Standardization(**self._reference_["columns"])
        covariates = np.flatnonzero(self._reference_["blocks"] == COVARIATE)
        means, sds = columns.means[covariates], columns.sds[covariates]
        probes = np.full((1 + len(covariates), len(columns.means)), np.nan)
        probes[:, covariates] = means + np.vstack([0 * sds, np.diag(sds)])
        scores = self._link_scores(probes)
        weights = (scores[:, 1:] - scores[:, :1]) / sds
        return Adaptation(None, 1.0, covariates, means, weights, np.zeros(len(scores)))

    def _adapt(self, adaptation: Adaptation, variance: float) -> Self:
        """Predict through `adaptation`. A contrast of true scores has this variance."""
        variance, flattening = self._outcome.averaging(float(variance))
        adaptation = adaptation._replace(variance=variance, flattening=flattening)
        self._adaptation_ = adaptation._asdict()
        # The adaptation now adds the prior ratio, which must not count twice.
        self._log_prior_ratio_ = 0 * self._log_prior_ratio_
        self._set_formula()
        return self._sealed()

    @ignore_underflow
    def for_cohort(self, name: Any) -> Self:
        """Return a fitted copy for new rows of one of the training cohorts.

        Parameters
        ----------
        name : str or int
            One of ``cohorts_``.

        Returns
        -------
        estimator : object
            It has that cohort's own means and intercept, or baseline hazard.
        """
        check_is_fitted(self)
        if not hasattr(self, "cohorts_"):
            raise ValueError(
                f"This {type(self).__name__} was fitted without cohorts. Pass them to "
                "fit, or call for_new_cohort."
            )
        cohort = position_of_label(name, self.cohorts_, "The cohort")
        if len(self.cohorts_) == 1:
            if self._adaptation:
                raise ValueError("This copy is for a new cohort. Use the original fit.")
            return self._with()
        table = self._cohort_table_
        centring = Centring(**table["centring"]).of_cohort(cohort)
        own = Adaptation.by_centring(centring, table["shifts"][:, cohort])
        ratio = table["log_prior_ratio"]
        priors = [v for k, v in self.get_params().items() if k.endswith("class_prior")]
        # A class_prior now replaces this cohort's own shares, and not the pooled ones.
        if np.any(ratio) or any(prior is not None for prior in priors):
            pooled = self._reference_["null_scores"]
            ratio = ratio + pooled - table["null_scores"][:, cohort]
        own = own._replace(
            log_prior_ratio=ratio, log_hazards=table["baselines"][cohort]
        )
        return self._with()._adapt(own, table["variances"][cohort])

    @ignore_underflow
    def for_new_cohort(
        self, X: Matrix, y: ArrayLike | None = None, *, class_prior: Any = None
    ) -> Self:
        """Return a fitted copy for the cohort that X comes from, in its own units.

        The fewer the rows, the less the copy differs. It keeps none of them. Read more
        in the :ref:`manual <cohorts>`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows of the new cohort: three or more, if the fit had several cohorts.
        y : array-like of shape (n_samples,) or (n_samples, 2), default=None
            Their outcomes, if they are known.
        class_prior : array-like of shape (n_classes,) or dict, default=None
            For a classifier, the classes' shares in that cohort. Without `y`, the rows
            must be typical of it.

        Returns
        -------
        estimator : object
            It predicts any row of that cohort by itself.
        """
        check_is_fitted(self)
        if not hasattr(self, "_reference_"):
            raise ValueError(
                "This fit was stored by an earlier release, and lacks its columns' "
                "means. Fit the estimator again."
            )
        if class_prior is not None and not isinstance(self, BaseClassifier):
            raise ValueError("Only a classifier takes class_prior. Pass y.")
        if y is None and class_prior is None:
            raise ValueError(
                "X alone cannot tell a batch effect from patients who are more ill. "
                "Pass their outcomes as y or, for a classifier, a class_prior."
            )
        warn_if_misaligned(X, y)
        X = self._scaled_rows(self._check_features(X, reset=False))
        if self._cohort_table_ and X.shape[0] < _LEAST_CENTRED_ROWS:
            raise ValueError(
                f"A batch effect needs at least {_LEAST_CENTRED_ROWS} rows; got "
                f"{X.shape[0]}. Until then, predict with the original fit."
            )
        shares = None
        if class_prior is not None:
            shares = class_shares(class_prior, self.classes_.tolist(), allow_zero=False)
        if y is None:
            outcome: Outcome = StatedShares.for_rows(shares, X.shape[0])
        else:
            outcome = self._new_outcome(self._outcome.read(y, self))
            check_consistent_length(X, outcome.y)
        with single_threaded_blas():
            return self._for_rows(X, outcome, shares)

    def _for_rows(self, X: Matrix, outcome: Outcome, shares: FloatArray | None) -> Self:
        reference, contrasts = self._reference_, outcome.own_contrasts
        centring = None
        if X.shape[0] >= _LEAST_CENTRED_ROWS:
            training = Standardization(**reference["columns"])
            centring = centring_towards(X, training, reference["blocks"]).of_features()
        own = Adaptation.by_centring(centring, np.zeros(outcome.n_outputs))
        scores = self._link_scores(own.columns(X))
        # Centring also removes a difference in case mix, which moves the mean score by
        # about half its sd. So a small move is undone, and a large one is kept.
        move = contrasts @ (self._link_scores(X) - scores).mean(axis=1)
        unit = reference["unit"] ** 2
        of_case_mix = (unit + (contrasts @ scores).var(axis=1).mean()) / 4
        undone = of_case_mix / (of_case_mix + np.mean(move**2))
        own = own._replace(shift=contrasts.T @ (undone * move))
        variance = _LEAST_PRIOR_VARIANCE * unit + (1 - undone) * of_case_mix
        if isinstance(outcome, StatedShares):
            ratio = outcome.null_scores() - reference["null_scores"]
        else:
            ratio = np.zeros(outcome.n_outputs)
            variance += self._cohort_table_.get("between", 0.0)
        own, variance = self._calibrated(
            own, outcome, scores + ratio[:, None], variance
        )
        if shares is not None and not isinstance(outcome, StatedShares):
            seen = (outcome.targets.sum(axis=1) + shares) / (len(outcome.y) + 1)
            ratio = np.log(shares / seen)
        own = own._replace(log_prior_ratio=ratio)
        return self._with()._adapt(own, variance)

    def _calibrated(
        self, own: Adaptation, outcome: Any, scores: FloatArray, variance: float
    ) -> tuple[Adaptation, float]:
        """Update the shift, which has this prior variance, by a cohort's outcomes."""
        scores, unit = scores + own.shift[:, None], self._reference_["unit"]
        change, variance = one_intercept(outcome, scores, variance, unit)
        return own._replace(
            shift=own.shift + outcome.own_contrasts.T @ change
        ), variance
