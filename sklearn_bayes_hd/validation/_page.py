"""A report as HTML. It is built as a tree, so that no name can become markup."""

import warnings
from base64 import b64encode
from io import BytesIO
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from .._scoring import Table
from ..plotting import ValidationDisplay

if TYPE_CHECKING:
    from ._report import Report

_STYLE = """
.validation { max-width: 58rem; margin: auto; padding: 0.5rem 1rem; color: #1a1a1a;
  background: white; font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
.validation dl { display: grid; grid-template-columns: fit-content(40%) 1fr;
  gap: 0.1rem 1.2rem }
.validation dt { color: #555 }
.validation dd { margin: 0 }
.validation table { border-collapse: collapse; width: 100%; max-width: 36rem;
  margin-bottom: 1.2rem; font-variant-numeric: tabular-nums }
.validation caption { text-align: left; font-weight: bold }
.validation td, .validation th { padding: 0.2rem 0.4rem; text-align: right;
  white-space: nowrap; border-bottom: 1px solid #ddd }
.validation tr :first-child { text-align: left; white-space: normal; padding-left: 0 }
.validation img { width: 28rem; max-width: 100%; margin-bottom: 1rem }
"""


def page_of(report: "Report") -> str:
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", text="Validation"),
    )
    page = _tag("html", head, _tag("body", _section(report)), lang="en")
    return "<!DOCTYPE html>\n" + tostring(page, "unicode", method="html")


def section_of(report: "Report") -> str:
    return tostring(_section(report), "unicode", method="html")


def as_cells(table: Table) -> list[list[str]]:
    """Return each metric's name, value and limits. Only y's own units can be tiny."""
    rows = []
    for name, *numbers in zip(
        *(table[key] for key in ("metric", "value", "lower", "upper")), strict=True
    ):
        style = ".4g" if name.startswith(("RMSE", "mean error")) else ".3f"
        rows.append([name, *(format(number, "z" + style) for number in numbers)])
    return rows


def _tag(tag: str, *children: Element, text: Any = "", **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = str(text)
    element.extend(children)
    return element


def _section(report: "Report") -> Element:
    section = _tag("section", _tag("style", text=_STYLE), _tag("h1", text="Validation"))
    section.set("class", "validation")
    details = _tag("dl")
    for name, value in report.details.items():
        details.extend([_tag("dt", text=name), _tag("dd", text=value)])
    section.extend([details, _tag("h2", text="Performance"), _table(report.table)])
    section.extend([_tag("p", text=_meaning(report)), *_figure(report)])
    if (by_cohort := report.by_cohort) is not None:
        section.append(_tag("h2", text="By cohort"))
        for name in dict.fromkeys(by_cohort["cohort"].tolist()):
            rows = by_cohort["cohort"] == name
            table = _table({key: column[rows] for key, column in by_cohort.items()})
            table.insert(0, _tag("caption", text=name))
            section.append(table)
    return section


def _table(table: Table) -> Element:
    names = (_tag("th", text=name) for name in ("Metric", "Value", "Lower", "Upper"))
    rows = (_tag("tr", *(_tag("td", text=c) for c in row)) for row in as_cells(table))
    return _tag("table", _tag("thead", _tag("tr", *names)), _tag("tbody", *rows))


def _meaning(report: "Report") -> str:
    model = "the fit to all rows" if "Splits" in report.details else "this model"
    truth = "on many more patients like these."
    if report.details.get("Cohorts", 1) > 1:
        truth = (
            "on average over many cohorts like these, comparing patients only within "
            "each. One new cohort may lie outside them. The curves pool the cohorts."
        )
    text = (
        f"The {100 * report.level:g}% limits are for what {model} would score {truth}"
    )
    if "Against" in report.details:
        text += " A difference is the model's figure less that of its rival."
    if np.isnan(report.table["value"]).any():
        text += " A figure that these rows do not define is nan."
    return text


def _figure(report: "Report") -> list[Element]:
    """Return an image of each panel, so that a narrow screen can stack them."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        return [_tag("p", text="The figure needs sklearn-bayes-hd[plot].")]
    display = ValidationDisplay(report.curves(), report.table, report.by_cohort)
    images = []
    # The browser draws the text, and has letters that matplotlib's font lacks.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "validation"}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib .* not support")
        for panel in display.panels:
            size = 4.8, display.panels[panel]
            figure, file = Figure(size, layout="constrained"), BytesIO()
            display.plot([figure.add_subplot()], panels=[panel])
            figure.savefig(file, format="svg", dpi=150, metadata={"Date": None})
            source = f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
            images.append(_tag("img", src=source, alt=figure.axes[0].get_title("left")))
    return [_tag("h2", text="Figure"), _tag("div", *images)] if images else []
