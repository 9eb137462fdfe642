"""Covariates of text, categories and booleans, with gaps, as a clinic keeps them."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from sklearn_bayes_hd import (
    AutoBayesClassifier,
    AutoBayesSurvival,
    CompetingRisks,
    PanelClassifier,
    PanelRegressor,
    VotingGibbsClassifier,
    VotingGibbsRegressor,
    VotingGibbsSurvival,
    plotting,
)
from sklearn_bayes_hd.validation import cross_evaluate, evaluate

from ..common.estimators import (
    CLASSIFIERS,
    ENSEMBLES,
    PANELS,
    SURVIVAL,
    VOTING_GIBBS,
    for_each,
    in_turn,
    logistic,
    predictions,
    quick,
    short_chains,
)

pytestmark = short_chains

MODELS = [*VOTING_GIBBS, *ENSEMBLES]
COVARIATES = ["age", "stage", "sex", "smoker"]
N = 120
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": rng.integers(40, 80, N),
        "stage": rng.choice(["I", "II", "III", None], N, p=[0.2, 0.4, 0.25, 0.15]),
        "sex": rng.choice(["female", "male"], N, p=[0.7, 0.3]),
        "smoker": rng.choice([False, True, None], N, p=[0.6, 0.25, 0.15]),
    }
    | {f"gene{j}": rng.integers(-99, 99, N) / 64 for j in range(5)}
)
SCORES = (3.0 * (TABLE.stage == "III") + 2 * TABLE.gene0 - 1).to_numpy()
LABELS = np.where(rng.random(N) < expit(SCORES), "CRC", "control")
NUMBERS, TIMES = rng.normal(SCORES), rng.exponential(np.exp(-SCORES / 2))
FOLLOW_UP = np.c_[TIMES < 3, TIMES.clip(max=3)]
CSV = TABLE.to_csv(index=False).encode()
READERS = {
    "pandas": pd.read_csv,
    "nullable": lambda file: pd.read_csv(file, dtype_backend="numpy_nullable"),
    "polars": pl.read_csv,
    "polars category": lambda file: pl.read_csv(file).cast({"sex": pl.Categorical}),
    "pyarrow": pa.csv.read_csv,
}


def outcome(Estimator):
    if Estimator in SURVIVAL:
        return FOLLOW_UP
    return LABELS if Estimator in CLASSIFIERS else NUMBERS


def model_of(Estimator, covariates=COVARIATES):
    model = quick(Estimator, always_include=covariates)
    if Estimator in PANELS:
        model.set_params(estimator__always_include=covariates)
    return model


def fitted(Estimator, X=TABLE, **by_row):
    return model_of(Estimator).fit(X, outcome(Estimator), **by_row)


def by_hand():
    """Return dummies against the most frequent levels, the further ones last."""
    return TABLE.assign(
        stage=TABLE.stage == "I",
        sex=TABLE.sex == "male",
        smoker=TABLE.smoker.eq(True),
        stage_3=TABLE.stage == "III",
        no_stage=TABLE.stage.isna(),
        not_asked=TABLE.smoker.isna(),
    ).astype(float)


@for_each(MODELS)
def test_the_fit_is_that_of_dummies_made_by_hand(Estimator):
    X = by_hand()
    expected = model_of(Estimator, [*COVARIATES, "stage_3", "no_stage", "not_asked"])
    expected.fit(X, outcome(Estimator))
    model = pickle.loads(pickle.dumps(fitted(Estimator)))
    assert_allclose(predictions(model, TABLE), predictions(expected, X), atol=1e-9)
    assert model.n_features_in_ == 9
    terms, dummies = (
        m.feature_contributions(rows[:3]) for m, rows in [(model, TABLE), (expected, X)]
    )
    assert terms.shape[1] == dummies.shape[1] - 3
    assert_allclose(terms.sum(axis=1), dummies.sum(axis=1), atol=1e-9)


@in_turn("read", READERS, MODELS)
def test_every_library_gives_one_fit(Estimator, read):
    table, expected = read(io.BytesIO(CSV)), predictions(fitted(Estimator), TABLE)
    model = fitted(Estimator, table)
    assert_allclose(predictions(model, table), expected, atol=1e-9)
    assert_allclose(predictions(model, TABLE), expected, atol=1e-9)


@for_each([*VOTING_GIBBS, *PANELS])
def test_effects_go_by_level_and_supports_by_column(Estimator):
    stage = pd.Categorical(TABLE.stage, ["0", "III", "II", "I"])
    model = fitted(Estimator, TABLE.assign(stage=stage))
    table = pd.DataFrame(model.summary()).set_index("feature")
    assert table.reference["stage = I"] == "III"
    assert table.reference["smoker = (missing)"] == "False"
    assert "stage = III" not in table.index
    assert model.get_support().tolist()[:5] == [True] * 5
    assert len(model.get_support()) == 9


@for_each([VotingGibbsClassifier, PanelClassifier])
def test_a_summary_is_of_the_class_that_is_asked_for(Estimator):
    model = fitted(Estimator)
    usual, of_cancer = (
        pd.DataFrame(model.summary(pos_label=label)).set_index("feature")
        for label in (None, "CRC")
    )
    assert {*usual["class"]} == {"control"}
    assert {*of_cancer["class"]} == {"CRC"}
    assert of_cancer.coef["stage = III"] == pytest.approx(-usual.coef["stage = III"])
    assert of_cancer.coef["stage = III"] > 1


@for_each(VOTING_GIBBS)
def test_a_level_that_training_never_saw_says_nothing(Estimator):
    model, row = fitted(Estimator), TABLE[:1]
    with pytest.warns(UserWarning, match="'sex' holds 'other', first at position 0"):
        unseen = predictions(model, row.assign(sex="other"))
    assert_array_equal(unseen, predictions(model, row.assign(sex=None)))


@in_turn("read", READERS, PANELS)
def test_a_panel_predicts_from_its_own_columns(Estimator, read):
    if read is READERS["pyarrow"]:
        pytest.importorskip("sklearn", "1.7", reason="It reads no pyarrow before.")
    model = fitted(Estimator)
    own = TABLE.loc[:, model.get_support()].to_csv(index=False).encode()
    if Estimator not in SURVIVAL:
        assert b"sklearn_bayes_hd" not in pickle.dumps(model.panel_)
    plain = predictions(model.panel_, read(io.BytesIO(own)))
    assert_allclose(plain, predictions(model, TABLE), atol=1e-9)


@pytest.mark.parametrize("spellings", [("TRUE", "FALSE"), (" yes", " no")])
def test_a_plain_panel_reads_levels_as_the_panel_does(spellings):
    table = TABLE.assign(sex=np.where(TABLE.stage == "III", *spellings))
    model = fitted(PanelClassifier, table)
    plain = model.panel_.predict_proba(table.loc[:, model.get_support()])
    assert_allclose(plain, model.predict_proba(table))


def test_a_plain_panel_refuses_a_level_that_is_spelled_as_a_gap():
    model = fitted(PanelClassifier, TABLE.replace({"stage": {"I": "None"}}))
    with pytest.raises(ValueError, match="'None' from a gap"):
        _ = model.panel_


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_panel_of_a_wrapped_model_takes_text(is_frozen):
    full = make_pipeline(model_of(VotingGibbsClassifier))
    full = FrozenEstimator(full.fit(TABLE, LABELS)) if is_frozen else full
    model = quick(
        PanelClassifier, estimator=full, n_features=1, always_include=COVARIATES
    )
    assert model.fit(TABLE, LABELS).get_support(indices=True).tolist() == [*range(5)]


def test_a_panel_codes_the_levels_for_another_packages_model():
    model = PanelClassifier(
        logistic(1.0, max_iter=999), n_features=1, always_include=COVARIATES
    ).fit(TABLE, LABELS)
    assert TABLE.columns[model.get_support()].tolist() == [*COVARIATES, "gene0"]


@for_each([VotingGibbsClassifier, AutoBayesSurvival, PanelRegressor])
def test_cohorts_go_with_text(Estimator):
    model = fitted(Estimator, cohorts=np.arange(N) % 3)
    new = model.for_new_cohort(TABLE[:40], outcome(Estimator)[:40])
    for copy in (model, model.for_cohort(1), new):
        answers = predictions(copy, TABLE).reshape(N, -1)[:, 0]
        assert abs(np.corrcoef(answers, SCORES)[0, 1]) > 0.7


@pytest.mark.slow
@in_turn("read", READERS, [AutoBayesClassifier, VotingGibbsSurvival, PanelRegressor])
def test_reports_take_the_table(Estimator, read, tmp_path):
    table, y, model = read(io.BytesIO(CSV)), outcome(Estimator), fitted(Estimator)
    options = {"against": "covariates", "random_state": 0}
    for report in (
        evaluate(model, table, y, **options),
        cross_evaluate(model, table, y, cv=2, n_repeats=1, **options),
    ):
        report.to_html(tmp_path / "report.html")
        assert "covariates" in (tmp_path / "report.html").read_text()


def test_competing_risks_take_the_table():
    y = np.c_[np.arange(N) % 3, TIMES]
    model = CompetingRisks(model_of(VotingGibbsSurvival)).fit(TABLE, y)
    assert model.predict_incidence(TABLE, [1]).shape == (N, 2, 1)


@pytest.mark.parametrize(
    ("Display", "Estimator", "rows", "name"),
    [
        (plotting.EffectDisplay, VotingGibbsClassifier, [], "stage = III"),
        (plotting.InclusionDisplay, VotingGibbsRegressor, [], "gene0"),
        (plotting.CredibleSetDisplay, VotingGibbsRegressor, [TABLE], "gene0"),
        (plotting.ContributionDisplay, AutoBayesClassifier, [TABLE[:1]], "stage"),
        (plotting.PanelDisplay, PanelClassifier, [], "gene0"),
        (plotting.SurvivalDisplay, AutoBayesSurvival, [TABLE, FOLLOW_UP], "risk"),
    ],
)
def test_displays_name_the_columns(Display, Estimator, rows, name):
    plt = pytest.importorskip("matplotlib.pyplot")
    figure = Display.from_estimator(fitted(Estimator), *rows).figure_
    assert any(name in text.get_text() for text in figure.findobj(plt.Text))
    plt.close(figure)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": "Lyon"}, "'site'.*'Lyon' in row 0.*always_include"),
        ({"age": [*TABLE.age[1:], "n/a"]}, "'age'.*'n/a' at position 119"),
        ({"sex": [f"P{i}" for i in range(N)]}, "'sex' of X has 120 levels"),
    ],
)
def test_text_that_is_no_covariate_is_refused_with_its_place(change, message):
    with pytest.raises(ValueError, match=message):
        fitted(VotingGibbsClassifier, TABLE.assign(**change))
