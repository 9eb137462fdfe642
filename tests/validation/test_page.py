"""The page is one file, in which every name is text."""

import pickle
import sys
from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from sklearn_bayes_hd import AutoBayesClassifier, __version__
from sklearn_bayes_hd.validation import evaluate

from .data import study

NAMES = ["<script>a</script>", "$x_$ & \\y", '"><img src=x>', "北京\x01"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def report():
    X, y = study("classes")
    X, y = X.rename(columns={"age": "<b>age"}), np.where(y == "ill", "<i>$_$", "$ok")
    model = AutoBayesClassifier(["ridge"], always_include=["<b>age"], random_state=0)
    cohorts = np.resize(NAMES, len(y))
    return evaluate(model.fit(X, y), X, y, cohorts=cohorts, random_state=7)


def test_names_stay_text(report, tmp_path):
    report.to_html(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert not page.tags & {"script", "b", "i"}
    assert {*NAMES, "<i>$_$", "90", "7", f"sklearn-bayes-hd {__version__}"} <= {
        *page.texts
    }
    assert any("<b>age" in text for text in page.texts)
    assert [source[:18] for source in page.sources] == ["data:image/svg+xml"] * 4
    images = [ElementTree.fromstring(b64decode(s.split(",")[1])) for s in page.sources]
    drawn = {text for image in images for text in image.itertext()}
    assert {*NAMES[:3], "Predicted risk of <i>$_$"} <= drawn


def test_without_matplotlib_there_are_still_tables(report, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = Page(report._repr_html_())
    assert "img" not in page.tags
    assert f"{report.table['value'][0]:.3f}" in page.texts


def test_a_report_prints_and_can_be_stored(report):
    lines = repr(pickle.loads(pickle.dumps(report))).splitlines()
    assert lines[1].split()[:2] == ["AUC", f"{report.table['value'][0]:.3f}"]
