"""A study as it comes from the clinic, for trying things out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._input import as_generator, check_int, check_real
from .._typing import Seed

_N_GENES, _PATHWAY = 1000, 5
_EFFECTS = {102: 1.5, 517: -1.3, 840: 1.2}


def make_study(
    n_patients: int = 150,
    *,
    n_cohorts: int = 1,
    repeated_share: float = 0.0,
    random_state: Seed = None,
) -> dict[str, NDArray[Any]]:
    """Generate a table of patients, with covariates, 1,000 genes and two outcomes.

    Genes rise and fall together five at a time. Age, smoking and genes 102, 517 and 840
    decide the risk. They do so under every seed, so another seed gives more patients.

    Parameters
    ----------
    n_patients : int, default=150
        The number of patients.
    n_cohorts : int, default=1
        The number of hospitals that they are dealt to. If there are several, each
        shifts every gene by an amount of its own, and has its own level of risk.
    repeated_share : float, default=0.0
        The share of them who have a second sample, in a row after all the first ones.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the draws.

    Returns
    -------
    table : dict of ndarray
        Columns for ``pd.DataFrame``: the "patient"; the "status", which is "healthy" or
        "ill"; the "years" of follow-up, and whether they ended in a "relapse"; "age",
        "smoker", and "gene0" to "gene999". With several cohorts, the "hospital" is
        "H1", "H2" and so on.

    Examples
    --------
    >>> from sklearn_bayes_hd.datasets import make_study
    >>> make_study(100, repeated_share=0.3, random_state=0)["gene7"].shape
    (130,)
    """
    check_int(n_patients, "n_patients", low=1)
    check_int(n_cohorts, "n_cohorts", low=1)
    check_real(repeated_share, "repeated_share", low=0, high=1, closed="both")
    rng, n = as_generator(random_state), int(n_patients)
    pathways = rng.normal(size=(n, _N_GENES // _PATHWAY)).repeat(_PATHWAY, axis=1)
    genes = rng.normal(pathways, 0.3)
    age, smoker = rng.normal(60, 10, n).round(), rng.random(n) < 0.3
    risk = 0.09 * (age - 60) + (smoker - 0.3)
    risk += genes[:, [*_EFFECTS]] @ [*_EFFECTS.values()]
    hospitals, batch_effects = np.arange(n) % int(n_cohorts), np.zeros((1, _N_GENES))
    if n_cohorts > 1:
        risk += rng.normal(0, 0.5, n_cohorts)[hospitals]
        batch_effects = rng.normal(size=(n_cohorts, _N_GENES))
    years = 5 * (rng.exponential(size=n) / np.exp(risk / 2)) ** (2 / 3)
    last_visit = rng.uniform(2, 12, n)
    columns = {
        "patient": np.arange(1, n + 1),
        "status": np.where(rng.logistic(risk) > 0, "ill", "healthy"),
        "years": np.minimum(years, last_visit).round(2),
        "relapse": years <= last_visit,
        "age": age,
        "smoker": smoker,
    }
    if n_cohorts > 1:
        columns = {"hospital": np.char.add("H", (1 + hospitals).astype(str))} | columns
    rows = np.append(np.arange(n), np.arange(round(repeated_share * n)))
    samples = rng.normal(8 + genes[rows] + batch_effects[hospitals[rows]], 0.2).T
    return {name: values[rows] for name, values in columns.items()} | {
        f"gene{j}": values for j, values in enumerate(samples)
    }
