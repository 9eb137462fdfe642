import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from sklearn_bayes_hd.datasets import make_study


def test_a_second_sample_is_of_the_same_patient():
    table = pd.DataFrame(make_study(50, repeated_share=0.2, random_state=0))
    assert table["patient"].value_counts().value_counts().to_dict() == {1: 40, 2: 10}
    assert len(table.loc[:, :"smoker"].drop_duplicates()) == 50
    genes = table.loc[:, "gene0":].to_numpy()
    assert 0.9 < np.corrcoef(genes[0], genes[50])[0, 1] < 0.99


def test_the_named_genes_decide_the_status():
    table = pd.DataFrame(make_study(2000, random_state=0))
    genes = table[["gene102", "gene517", "gene840", "gene7"]]
    coef = LogisticRegression().fit(genes, table["status"]).coef_[0]
    assert np.sign(coef.round()).tolist() == [1, -1, 1, 0]
