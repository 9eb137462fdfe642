"""Every move keeps the joint distribution of the parameters and the labels.

Parameters drawn from the prior are a draw from the posterior of labels drawn from
them. So a correct step changes no statistic's expectation.
"""

import numpy as np
import pytest
from scipy.special import log_softmax

from sklearn_bayes_hd.interactions._compression import counts_by_order, find_groups
from sklearn_bayes_hd.interactions._sampler._moves import MOVES, Sampler
from sklearn_bayes_hd.interactions._sampler._problem import build_model
from sklearn_bayes_hd.interactions._sampler._state import new_state
from tests.monte_carlo import assert_unbiased

N_REPLICATES = 8_000
ROWS = "0000 0001 0010 0111 0110 1011 1100 1101 1222"
CODES = np.array([list(row) for row in ROWS.split()], dtype=np.int32)
# Single rows hold their sums loosely, and repeated rows firmly.
COPIES = np.array([1, 30, 2, 1, 8, 1, 3, 12, 1])
LOG_SCALE_SD = 0.8


class Joint:
    def __init__(self, sequence, order, cauchy, n_classes):
        self.cauchy, self.n_classes = cauchy, n_classes
        self.prior_scales = np.array([0.6, 0.3, 0.1, 0.3, 0.2])[: order + 1]
        self.prior_scales *= 1 if cauchy else 2
        self.groups = find_groups(CODES, 1.0 * COPIES, order=order, sequence=sequence)
        self.counts = counts_by_order(self.groups.index).toarray()
        self.design = np.transpose([self.groups.totals(e) for e in np.eye(len(CODES))])

    def scales(self, log_scales):
        power = 1 if self.cauchy else 2
        return (np.exp(power * log_scales) @ self.counts.T)[:, None] ** (1 / power)

    def log_proba(self, sums):
        logits = np.zeros((len(sums), self.n_classes, len(CODES)))
        logits[:, -sums.shape[1] :] = sums @ self.design
        return log_softmax(logits, axis=1)

    def draw(self, rng):
        offsets = rng.normal(0, LOG_SCALE_SD, (N_REPLICATES, len(self.prior_scales)))
        offsets[:, 0] = 0
        log_scales = np.log(self.prior_scales) + offsets
        n_logits = 1 if self.n_classes == 2 else self.n_classes
        draw = rng.standard_cauchy if self.cauchy else rng.standard_normal
        sums = draw((N_REPLICATES, n_logits, len(self.counts)))
        sums *= self.scales(log_scales)
        proba = np.exp(self.log_proba(sums)).swapaxes(1, 2)
        return log_scales, sums, rng.multinomial(COPIES, proba).swapaxes(1, 2)

    def log_likelihood(self, sums, labels):
        return (labels * self.log_proba(sums)).sum(axis=(1, 2))

    def statistics(self, log_scales, sums, labels):
        offsets = log_scales[:, 1:] - np.log(self.prior_scales[1:])
        angles = np.arctan(sums / self.scales(log_scales))
        sizes = np.abs(angles).mean(axis=1)
        return np.column_stack(
            [
                offsets,
                offsets**2,
                offsets.mean(axis=1),
                offsets[:, 1:] * offsets[:, :-1],
                sizes,
                sizes.mean(axis=1),
                sizes.mean(axis=1) * offsets.mean(axis=1),
                (sizes[:, 0] - sizes[:, 1:].mean(axis=1)) * offsets.mean(axis=1),
                np.tanh(np.abs(sums)).mean(axis=(1, 2)),
                (angles.mean(axis=1) ** 2).mean(axis=1),
                (angles[:, :, :1] * angles).mean(axis=(1, 2)),
                np.log1p(-self.log_likelihood(sums, labels)),
            ]
        )


def assert_step_keeps(joint, n_sweeps):
    rng = np.random.default_rng(0)
    log_scales, sums, labels = joint.draw(rng)
    before = joint.statistics(log_scales, sums, labels)
    model = build_model(
        joint.groups,
        np.ascontiguousarray(labels[0], dtype=float),
        cauchy=joint.cauchy,
        prior_scales=joint.prior_scales,
        log_scale_sd=LOG_SCALE_SD,
    )
    assert len(model.family_members) > 0
    assert (model.bulk_order > 0) == (len(joint.prior_scales) == 2)

    # The sampler keeps views of the model and the state, so both change in place.
    state = new_state(model, rng)
    sampler = Sampler(model, state, rng.bit_generator, n_sweeps)
    hits = labels[:, -len(model.successes) :]
    steps = rng.choice([-0.6, -0.2, 0.2, 0.6], (len(hits), len(state["scale_steps"])))
    reported = np.empty(N_REPLICATES)
    for i in range(N_REPLICATES):
        model.successes[:, : len(CODES)] = hits[i]
        model.group_successes[:] = hits[i] @ joint.design.T
        state["log_scales"][:], state["sums"][:] = log_scales[i], sums[i]
        state["scale_steps"][:] = steps[i]
        reported[i] = sampler.step()
        log_scales[i], sums[i] = state["log_scales"], state["sums"]

    np.testing.assert_allclose(reported, joint.log_likelihood(sums, labels), atol=1e-5)
    changes = (joint.statistics(log_scales, sums, labels) - before) / before.std(axis=0)
    assert changes.std(axis=0).min() > 0.1, "a sampler that stands still would pass"
    assert_unbiased(changes, 0, max_error=0.02)
    return dict(zip(MOVES, sampler.tallies, strict=True))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("cauchy", [True, False])
@pytest.mark.parametrize(("sequence", "order"), [(True, 4), (False, 1), (False, 2)])
@pytest.mark.slow
def test_a_step_keeps_the_joint_distribution(sequence, order, cauchy, n_classes):
    tallies = assert_step_keeps(Joint(sequence, order, cauchy, n_classes), 6)
    assert (tallies["partial_ridge"][0] > N_REPLICATES / 10) == cauchy
