"""Every move keeps the joint distribution of the parameters and the labels.

Parameters drawn from the prior are a draw from the posterior of labels drawn from
them. So a correct step changes no statistic's expectation.
"""

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from sklearn_bayes_hd.interactions._compression import counts_by_order, find_groups
from sklearn_bayes_hd.interactions._sampler._moves import MOVES, Sampler
from sklearn_bayes_hd.interactions._sampler._problem import build_model
from sklearn_bayes_hd.interactions._sampler._state import new_state
from sklearn_bayes_hd.interactions._sampler._work import Work
from tests.kernels.moves import CollapsedSampler
from tests.monte_carlo import assert_unbiased, batch_means

N_REPLICATES = 8_000
ROWS = "0000 0001 0010 0111 0110 1011 1100 1101 1222"
CODES = np.array([list(row) for row in ROWS.split()], dtype=np.int32)
# Single rows hold their sums loosely, and repeated rows firmly.
COPIES = np.array([1, 30, 2, 1, 8, 1, 3, 12, 1])
# More groups of one order than a batch of lattices has lanes.
MANY_CODES = np.array(list(np.ndindex(2, 2, 3, 3)), dtype=np.int32)[1:]
LOG_SCALE_SD = 0.8


class Joint:
    def __init__(self, sequence, order, cauchy, n_classes, copies=COPIES, codes=CODES):
        self.codes = codes
        self.cauchy, self.n_classes, self.copies = cauchy, n_classes, copies
        self.prior_scales = np.array([0.6, 0.3, 0.1, 0.3, 0.2])[: order + 1]
        self.prior_scales *= 1 if cauchy else 2
        self.groups = find_groups(codes, 1.0 * copies, order=order, sequence=sequence)
        self.counts = counts_by_order(self.groups.index).toarray()
        self.design = np.transpose([self.groups.totals(e) for e in np.eye(len(codes))])

    def scales(self, log_scales):
        power = 1 if self.cauchy else 2
        return (np.exp(power * log_scales) @ self.counts.T)[:, None] ** (1 / power)

    def log_proba(self, sums):
        logits = np.zeros((len(sums), self.n_classes, len(self.codes)))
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
        return log_scales, sums, rng.multinomial(self.copies, proba).swapaxes(1, 2)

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


def assert_step_keeps(joint, work):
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
    sampler = Sampler(model, state, rng.bit_generator, work)
    hits = labels[:, -len(model.successes) :]
    steps = rng.choice([-0.6, -0.2, 0.2, 0.6], (len(hits), len(state["scale_steps"])))
    reported = np.empty(N_REPLICATES)
    for i in range(N_REPLICATES):
        model.successes[:, : len(joint.codes)] = hits[i]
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
    tallies = assert_step_keeps(Joint(sequence, order, cauchy, n_classes), Work(6))
    assert (tallies["partial_ridge"][0] > N_REPLICATES / 10) == cauchy


@pytest.mark.parametrize(
    ("n_classes", "copies", "codes"),
    [
        (2, COPIES, CODES),
        (3, 1 + np.arange(len(MANY_CODES)) % 3, MANY_CODES),
        (3, np.where(COPIES > 20, 300, COPIES), CODES),
    ],
    ids=["two classes", "many small groups", "groups too large to redraw"],
)
@pytest.mark.slow
def test_collapsed_moves_keep_the_joint_distribution(n_classes, copies, codes):
    joint = Joint(True, 4, True, n_classes, copies, codes)
    tallies = assert_step_keeps(joint, Work(1, n_collapsed=22))
    for move in ("collapsed_scale", "collapsed_trade"):
        assert tallies[move][0] > N_REPLICATES


def collapsed_states(codes, copies, medians, log_scale_sd):
    """Yield the moves, the state and the hits, at draws of the last two."""
    rng, n_rows, order = np.random.default_rng(0), *codes.shape
    groups = find_groups(codes, copies, order=order, sequence=True, merge=False)
    counts = counts_by_order(groups.index).toarray()
    design = np.transpose([groups.totals(row) for row in np.eye(n_rows)])
    prior = {"prior_scales": np.r_[1e-3, medians], "log_scale_sd": log_scale_sd}
    model = build_model(groups, np.outer([1, 0], copies), cauchy=True, **prior)
    state = new_state(model, rng)
    sampler = CollapsedSampler(model, state, rng.bit_generator)
    for _ in range(N_REPLICATES):
        state["log_scales"][1:] = rng.normal(np.log(medians), log_scale_sd)
        spreads = counts @ np.exp(state["log_scales"])
        state["sums"][:] = spreads * rng.standard_cauchy(len(spreads))
        hits = rng.binomial(copies.astype(int), expit(state["sums"][0] @ design))
        model.successes[0, :n_rows], model.group_successes[0] = hits, design @ hits
        sampler.refresh()
        yield sampler, state, hits


@pytest.mark.slow
def test_collapsed_moves_weigh_the_labels_in_full():
    """A scale must follow the labels as closely after the moves as before."""
    codes, changes = np.arange(6, dtype=np.int32)[:, None], []
    for sampler, state, hits in collapsed_states(codes, np.full(6, 4.0), [0.5], 1.5):
        before, purity = state["log_scales"][1], np.mean(hits % 4 == 0)
        sampler.update(30)
        changes.append((state["log_scales"][1] - before) * (purity - 0.5))
    assert_unbiased(changes, 0, max_error=0.006)


def test_a_trade_and_its_reverse_are_accepted_as_often():
    """Two sums share their rows, so it matters which of them is visited first."""

    def chances(medians):
        states = collapsed_states(
            np.zeros((1, 2), np.int32), np.array([8.0]), medians, 0
        )
        added = medians[1] - medians[0]
        return np.exp([min(s.log_ratio_of_trade(added), 0) for s, _, _ in states])

    assert_unbiased(chances([3, 0.05]) - chances([0.05, 3]), 0, max_error=0.01)


@pytest.mark.slow
def test_collapsed_steps_whose_size_follows_the_scale_keep_its_prior():
    """One row says nothing of a scale, for either label is as likely under any."""
    rng = np.random.default_rng(0)
    groups = find_groups(
        np.zeros((1, 1), np.int32), np.ones(1), order=1, sequence=True, merge=False
    )
    prior = {"prior_scales": np.array([1e-3, 0.3]), "log_scale_sd": 2.0}
    model = build_model(groups, np.array([[0.0], [1.0]]), cauchy=True, **prior)
    state = new_state(model, rng)
    state["information_factor"][:] = 100
    sampler = Sampler(model, state, rng.bit_generator, Work(1, n_collapsed=100))
    offsets = np.empty(10_000)
    for step in range(len(offsets)):
        sampler.step()
        offsets[step] = (state["log_scales"][1] - np.log(0.3)) / 2
    moments = batch_means(np.column_stack([offsets, offsets**2]))
    assert_unbiased(moments, [0, 1], max_error=0.04)
