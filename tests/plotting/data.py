"""Data with awkward names, for every display."""

import pandas as pd

from ..common.estimators import make_data

values, y = make_data()
X = pd.DataFrame(values[:, ::-1], columns=["a", "b", "c", "$1_$2", "BRCA1"])


def labels(display):
    return [label.get_text() for label in display.ax_.get_yticklabels()]
