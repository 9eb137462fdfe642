"""The display of a pool's members."""

from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from sklearn_bayes_hd import AutoBayesClassifier
from sklearn_bayes_hd.plotting import MembersDisplay

from ..common.estimators import make_data


def test_the_display_shows_the_shares_and_the_losses():
    X, y = make_data(60, 200)
    model = AutoBayesClassifier("fast", random_state=0).fit(X, y)
    display = MembersDisplay.from_estimator(model, color="red")
    pyplot.close(display.figure_)
    labels = [label.get_text() for label in display.ax_.get_yticklabels()]
    widths = [bar.get_width() for bar in display.bars_]
    assert dict(zip(labels, widths, strict=True)) == model.member_weights_
    assert all(a < model.member_weights_[n] < b for n, (a, b) in display.limits.items())
    assert_allclose(display.log_losses["pool"], log_loss(y, model.cv_proba_))
    assert_allclose(display.log_losses["frequencies"], log_loss(y, [0.5] * 60))
    alone = model.set_params(members=["ridge"]).fit(X, y)
    assert_allclose(
        display.log_losses["ridge"], log_loss(y, alone.cv_proba_), atol=0.03
    )


def test_covariates_and_blocks_have_bars():
    X, y = make_data(60, 30)
    blocks = {"ridge": range(1, 10), "clinical": [0]}
    model = AutoBayesClassifier(
        ["ridge"], always_include=[0], blocks=blocks, random_state=0
    )
    display = MembersDisplay.from_estimator(model.fit(X, y))
    pyplot.close(display.figure_)
    labels = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert labels == [
        "covariates",
        "ridge",
        *(f"block {name}" for name in model.block_weights_),
    ]
    widths = [*model.member_weights_.values(), *model.block_weights_.values()]
    assert_allclose([bar.get_width() for bar in display.bars_], widths)
    losses = display.log_losses
    assert_allclose(losses["covariates"], log_loss(y, model.covariate_cv_proba_))
    assert losses["block ridge"] < losses["block remainder"]
