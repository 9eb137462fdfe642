"""Validation on new rows, and by refitting."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from .._input import as_generator, check_int, check_n_jobs
from .._typing import Matrix, Seed
from .._warnings import warn
from ._covariates import predictions_from_covariates
from ._held_out import CrossValidation, outer_splits
from ._question import Question
from ._report import Report, report_of


def evaluate(
    model: Any,
    X: Matrix,
    y: ArrayLike,
    *,
    against: Any = None,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    pos_label: Any = None,
    thresholds: ArrayLike | None = None,
    times: ArrayLike | None = None,
    level: float = 0.95,
    random_state: Seed = None,
) -> Report:
    """Judge a fitted model on rows that it has never seen.

    The limits tell what many more patients of the same kind would give. Read more in
    the :ref:`manual <performance>`.

    Parameters
    ----------
    model : estimator
        A fitted classifier with ``predict_proba``, regressor or survival model, of this
        package, scikit-learn or scikit-survival. It may be a pipeline or a search.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        New rows.
    y : array-like of shape (n_samples,) or (n_samples, 2)
        Their outcomes, as the model's ``fit`` takes them.
    against : estimator or "covariates", default=None
        Another fitted model, which gets the same X. "covariates" is `model` itself
        when only its ``always_include`` is known.
    groups : array-like of shape (n_samples,), default=None
        Each row's patient, if some have several rows.
    cohorts : array-like of shape (n_samples,), default=None
        Each row's hospital or study. Each is judged by itself, and the table holds
        their mean.
    pos_label : int, float, bool or str, default=None
        The class of the cases, by default the second of two. For
        :class:`~sklearn_bayes_hd.CompetingRisks`, the cause.
    thresholds : float or array-like, default=None
        For classes, the risks from which a row is called a case.
    times : float or array-like, default=None
        For survival, the times at which to judge the predicted risks.
    level : float, default=0.95
        The probability between the limits.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the bootstrap.

    Returns
    -------
    report : Report
        The tables, the predictions and the page.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn_bayes_hd.datasets import make_sparse_logistic
    >>> from sklearn_bayes_hd.validation import evaluate
    >>> X, y = make_sparse_logistic(200, 10, random_state=0)
    >>> model = LogisticRegression().fit(X[:100], y[:100])
    >>> table = evaluate(model, X[100:], y[100:], random_state=0).table
    >>> print(table["metric"][0], table["lower"][0] > 0.5)
    AUC True
    """
    _check_against(against)
    check_is_fitted(model)
    rng = as_generator(random_state)
    question = Question.read(
        model, X, y, groups, cohorts, pos_label, thresholds, times, level
    )
    run = [question.predictions(model, X)]
    if isinstance(against, str):
        run.append(predictions_from_covariates(model, X, question))
    elif against is not None:
        run.append(question.predictions(against, X))
    return report_of(question, [run], rng, model, against, random_state, splits=[])


def cross_evaluate(
    estimator: Any,
    X: Matrix,
    y: ArrayLike,
    *,
    cv: Any = 5,
    n_repeats: int = 5,
    against: Any = None,
    groups: ArrayLike | None = None,
    cohorts: ArrayLike | None = None,
    pos_label: Any = None,
    thresholds: ArrayLike | None = None,
    times: ArrayLike | None = None,
    level: float = 0.95,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Report:
    """Judge an estimator by fitting it again without each row.

    The limits tell what the fit to all rows would score on new patients. Read more in
    the :ref:`manual <performance>`.

    Parameters
    ----------
    estimator : estimator
        As for :func:`evaluate`, but only clones are fitted. Put every step that learns
        from the data into it.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The study's rows.
    y : array-like of shape (n_samples,) or (n_samples, 2)
        Their outcomes.
    cv : int, splitter or iterable of splits, default=5
        The number of folds, which share out the classes or the events evenly. With
        `cohorts`, each cohort is a fold. Other splits are used as they are, and must
        hold out every row equally often.
    n_repeats : int, default=5
        How often a number of folds is drawn. The figures are their mean.
    against : estimator or "covariates", default=None
        Another estimator, for the same folds. "covariates" is a model of the columns
        in the estimator's ``always_include``.
    groups : array-like of shape (n_samples,), default=None
        Each row's patient. No split divides one, and ``fit`` gets them if it can.
    cohorts : array-like of shape (n_samples,), default=None
        Each row's hospital or study, which ``fit`` also gets if it can. Each is judged
        by itself, and the table holds their mean.
    pos_label : int, float, bool or str, default=None
        The class of the cases, by default the second of two. For
        :class:`~sklearn_bayes_hd.CompetingRisks`, the cause.
    thresholds : float or array-like, default=None
        For classes, the risks from which a row is called a case.
    times : float or array-like, default=None
        For survival, the times at which to judge the predicted risks.
    level : float, default=0.95
        The probability between the limits.
    n_jobs : int, default=None
        The number of fits to run at once. It does not change the result.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the folds, the bootstrap and any estimator that has no seed.
    verbose : int, default=0
        1 shows a progress bar, which needs the ``progress`` extra.

    Returns
    -------
    report : Report
        The tables, the predictions and the page.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeCV
    >>> from sklearn_bayes_hd.datasets import make_sparse_regression
    >>> from sklearn_bayes_hd.validation import cross_evaluate
    >>> X, y = make_sparse_regression(100, 10, random_state=0)
    >>> cross_evaluate(RidgeCV(), X, y, random_state=0).table["metric"].tolist()
    ['R squared', 'RMSE', 'calibration slope', 'mean error']
    """
    _check_against(against)
    check_n_jobs(n_jobs)
    check_int(int(verbose) if isinstance(verbose, bool) else verbose, "verbose", low=0)
    rng, estimator = as_generator(random_state), clone(estimator)
    question = Question.read(
        estimator, X, y, groups, cohorts, pos_label, thresholds, times, level
    )
    parts = [estimator, *estimator.get_params().values()]
    if any(isinstance(p, FrozenEstimator) and hasattr(p, "predict") for p in parts):
        warn(
            "A FrozenEstimator is not fitted again. If it was fitted to these rows, "
            "the figures are too good: pass the estimator itself."
        )
    splits = outer_splits(question, cv, n_repeats, rng)
    fits = CrossValidation(
        estimator, against, question, (X, y, groups, cohorts), verbose
    )
    runs = fits.runs(splits, rng, n_jobs)
    return report_of(question, runs, rng, estimator, against, random_state, splits)


def _check_against(against: Any) -> None:
    is_named = isinstance(against, str) and against == "covariates"
    if not (against is None or is_named or hasattr(against, "fit")):
        raise ValueError(
            "against must be an estimator, 'covariates' or None; got "
            f"{against if isinstance(against, str) else type(against).__name__!r}."
        )
