"""The progress bar."""

import re
import sys

import pytest
from rich.console import Console

from sklearn_bayes_hd import VotingGibbsClassifier
from sklearn_bayes_hd._tasks import progress_of

from ..common.estimators import (
    SAMPLED,
    assert_same_state,
    fit_to,
    for_each,
    make_data,
    quick,
    short_chains,
)

pytestmark = short_chains


@pytest.mark.parametrize("n_jobs", [None, 2])
@for_each(SAMPLED)
def test_the_bar_fills_and_changes_nothing(Estimator, n_jobs, capsys):
    silent = fit_to(quick(Estimator), *make_data())
    assert capsys.readouterr() == ("", "")
    verbose = fit_to(quick(Estimator, verbose=1, n_jobs=n_jobs), *make_data())
    assert re.search(f"{Estimator.__name__}.*100%", capsys.readouterr().out)
    assert_same_state(verbose, silent)


def test_one_report_after_an_hour_gives_the_time_left(monkeypatch, capsys):
    now = 0
    console = Console(width=120, get_time=lambda: now)
    monkeypatch.setattr("rich.progress.get_console", lambda: console)
    with progress_of(VotingGibbsClassifier(verbose=1), "") as progress:
        progress.expect(4000)
        now = 3600
        progress.advance(1000)
    assert "25% 1:00:00 elapsed, 3:00:00 left" in capsys.readouterr().out


def test_the_bar_ends_full_in_a_notebook(monkeypatch):
    console, shown = Console(width=120, force_jupyter=True), []
    monkeypatch.setattr("rich.progress.get_console", lambda: console)
    monkeypatch.setattr("rich.jupyter.display", lambda _, text: shown.append(text))
    with progress_of(VotingGibbsClassifier(verbose=1), "") as progress:
        progress.expect(10)
        progress.advance(10)
    assert "100%" in "".join(shown)


def test_only_the_bar_needs_rich(monkeypatch):
    monkeypatch.setitem(sys.modules, "rich.progress", None)
    model = quick(VotingGibbsClassifier).fit(*make_data())
    with pytest.raises(ImportError, match=r"verbose=1 needs rich.*'progress' extra"):
        model.set_params(verbose=1).fit(*make_data())
