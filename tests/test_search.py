"""The search over a network's settings, on runs whose validation accuracy is made up."""

from types import SimpleNamespace

import pytest

from ansp_lib.lab import Lab
from ansp_lib.lab.search import FINAL_EPOCHS, FINALISTS, TRIAL_EPOCHS
from ansp_lib.models import MODELS
from ansp_lib.models.neural import NETWORKS
from ansp_lib.results import as_published


@pytest.fixture
def lab_that_scores(monkeypatch):
    """A lab whose runs have no test rows, and the settings of the runs that it makes."""

    def make(accuracy, profile="full", **options):
        made = []

        def run(self, specs):
            made.extend(settings := [spec.settings for spec in specs])
            valid = (SimpleNamespace(accuracy=accuracy(s), rows=range(2500)) for s in settings)
            return [SimpleNamespace(valid=part) for part in valid]

        monkeypatch.setattr(Lab, "run", run)
        return Lab("page", profile, **options), made

    return make


@pytest.mark.parametrize("model", NETWORKS)
def test_every_network_has_the_same_budget(lab_that_scores, model):
    lab, made = lab_that_scores(lambda settings: 0.5)
    lab.tune([as_published("liar", model=model)])
    assert [s.epochs for s in made] == [TRIAL_EPOCHS] * 13 + [FINAL_EPOCHS] * 2 * FINALISTS
    assert len(set(made)) == len(made)
    changes = (*MODELS[model].grid, *MODELS[model].refinements)
    assert {name for change in changes for name in change} <= set(MODELS[model].reads)


def test_every_candidate_for_ansp_has_all_its_parts(lab_that_scores):
    lab, made = lab_that_scores(lambda settings: 0.5)
    lab.tune([as_published("weibo")])
    assert all(min(s.alpha, s.beta, s.gamma) > 0 and s.policy == "blind" for s in made)
    for name in ("alpha", "beta", "gamma", "kl_scale", "tune_vectors"):
        assert len({getattr(s, name) for s in made}) > 1


def test_the_leader_is_refined_and_the_longer_runs_decide(lab_that_scores):
    def accuracy(s):
        slow_but_best = (s.kl_scale == 20) * (0.01 if s.epochs == TRIAL_EPOCHS else 0.1)
        return 0.5 + 0.05 * s.tune_vectors + 0.02 * (s.keep == 0.8) + slow_but_best

    lab, _ = lab_that_scores(accuracy)
    start = as_published("liar")
    linear, chosen = lab.tune([start.but(model="lr"), start])
    assert chosen == start.but(hidden=32, rate=0.003, tune_vectors=True, kl_scale=20.0)
    assert linear == start.but(model="lr", c=0.1)


def test_frozen_vectors_reach_the_final_however_slowly_they_start(lab_that_scores):
    lab, _ = lab_that_scores(lambda s: 0.6 if s.tune_vectors else s.epochs / 15)
    assert not lab.tune([as_published("weibo")])[0].settings.tune_vectors


def test_a_narrow_network_keeps_the_rest_of_a_wide_winner(lab_that_scores):
    lab, _ = lab_that_scores(lambda s: 0.1 + s.hidden / 500 + s.rate + (s.alpha < 0.1) / 10)
    wide, narrow = (lab.tune([as_published("liar")], n)[0].settings for n in (False, True))
    assert (wide.hidden, wide.rate, wide.alpha) == (100, 0.001, 0.05)
    assert (narrow.hidden, narrow.rate, narrow.alpha) == (32, 0.01, 0.05)


def test_a_readers_settings_hold_in_every_round(lab_that_scores):
    lab, made = lab_that_scores(lambda s: s.rate, settings={"kl_scale": 2, "epochs": 8})
    (chosen,) = lab.tune([as_published("liar")])
    assert {(s.kl_scale, s.epochs) for s in made} == {(2, TRIAL_EPOCHS), (2, 8)}
    assert chosen.settings.epochs == 8


def test_a_quick_run_tries_one_candidate(lab_that_scores):
    lab, made = lab_that_scores(lambda settings: 0.5, "quick")
    assert [spec.settings for spec in lab.tune([as_published("liar")])] == made
