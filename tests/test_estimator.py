import ast
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from claims import CUES, babble, claims
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.utils import get_tags

from ansp_lib import ANSPClassifier, TextClassifier, load_model
from ansp_lib.core.errors import InputError
from ansp_lib.estimator import comparison, training
from ansp_lib.estimator import linear as linear_part
from ansp_lib.estimator.calibration import calibrate, candidates
from ansp_lib.estimator.comparison import compare

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = {"vectors": "train", "dimensions": 20, "hidden": 8, "epochs": 1, "batch_size": 32}


def small(**changes):
    return ANSPClassifier(**{"true_labels": ["true"], **SMALL, **changes})


def linear(**changes):
    return TextClassifier(model="linear", **changes)


@pytest.fixture(scope="module", params=["ansp", "linear", "blend"])
def model(request):
    inputs = {"meta": ["speaker", "shares"], "history": "speaker", "true_labels": ["true"]}
    model = TextClassifier(model=request.param, vectors="train", epochs=1, **inputs)
    table = claims(60)
    return (small(**inputs) if request.param == "ansp" else model).fit(table, table.label)


def test_the_defaults_learn_from_a_few_hundred_rows():
    table, new = claims(200), claims(100, seed=1)
    model = ANSPClassifier(true_labels=["true"], vectors="train").fit(table, table.label)
    assert model.score(new, new.label) > 0.85
    assert np.mean([w[0] in CUES.values() for w in model.explain(new, top=1)]) > 0.8


def test_it_works_in_scikit_learn():
    table = claims(60)
    model, truth = small(true_labels=[1], group="speaker"), (table.label == "true").astype(int)
    assert np.isfinite(cross_val_score(model, table, truth, cv=2, scoring="roc_auc")).all()
    grid = {"hidden": np.array([4]), "random_state": np.arange(1), "gamma": np.array([0, 0.2])}
    search = GridSearchCV(model, grid, cv=2, error_score="raise").fit(table, truth)
    assert search.classes_.tolist() == [0, 1]
    assert search.feature_names_in_.tolist() == list(table.columns)
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(table)


@pytest.mark.filterwarnings("error")
def test_ensembles_work_on_two_string_labels():
    table = claims(60, classes=2)
    members = [("ansp", small()), ("linear", linear())]
    for ensemble in (VotingClassifier(members, voting="soft"), StackingClassifier(members, cv=2)):
        assert ensemble.fit(table, table.label).score(table, table.label) > 0.9


def test_recoded_labels_of_three_classes_train_with_a_warning():
    table = claims(60)
    with pytest.warns(UserWarning, match="positions among the sorted labels"):
        found = cross_val_predict(small(), table, table.label, cv=2, method="predict_proba")
    np.testing.assert_allclose(found.sum(1), 1)


def test_the_tags_say_what_it_takes():
    table, tags = claims(40), get_tags(linear()).input_tags
    assert tags.string and tags.one_d_array and not tags.two_d_array
    for texts in (table.text.tolist(), table.text.to_numpy(), table[["text"]].to_numpy()):
        model = linear().fit(texts, table.label.tolist())
        assert model.score(texts, table.label) == 1 and not hasattr(model, "feature_names_in_")
    with pytest.raises(InputError, match="DataFrame with named columns"):
        linear().fit(table.to_numpy(), table.label)


def test_label_case_is_merged_and_changes_nothing():
    table = claims(60)
    messy = table.label.mask(table.index % 4 == 0, table.label.str.title() + " ")
    models = [
        small().fit(table, labels) for labels in (table.label, messy, table.label.str.upper())
    ]
    assert models[1].classes_.tolist() == ["NA", "false", "true"]
    assert models[1].score(table, messy) == models[0].score(table, table.label)
    assert models[2].classes_.tolist() == ["FALSE", "NA", "TRUE"]
    expected = models[0].predict_proba(table)
    np.testing.assert_array_equal(models[1].predict_proba(table), expected)
    np.testing.assert_array_equal(models[2].predict_proba(table), expected[:, [1, 0, 2]])


@pytest.mark.parametrize("values", [[True, False], [10, 2], [0.5, 1.5], ["+1", "-1"]])
def test_labels_come_back_as_they_went_in(tmp_path, values):
    table = claims(40, classes=2)
    labels = table.label.map(dict(zip(CUES, values, strict=False))).tolist()
    linear().fit(table, labels).save(tmp_path)
    assert repr(load_model(tmp_path).predict(table).tolist()) == repr(labels)


def test_a_row_is_predicted_alone_and_the_same_each_time(model):
    new = claims(4, seed=1).astype({"shares": object})
    new.loc[0, ["text", "speaker", "shares"]] = None, "nobody", ""
    new.loc[1, "text"] = "hoax " * 100_000
    new.loc[2:, "shares"] = "1.200", "12,5"
    together = model.predict_proba(new)
    np.testing.assert_allclose(together.sum(1), 1)
    alone = [model.predict_proba(new[i : i + 1].drop(columns="label"))[0] for i in range(4)]
    np.testing.assert_allclose(alone, together, atol=1e-4)
    again = clone(model).fit(claims(60), claims(60).label)
    np.testing.assert_array_equal(again.predict_proba(new), together)
    assert model.predict(new[:0]).shape == (0,) and model.explain(new[:0]) == []
    assert model.explain(new)[0] == []


def test_one_call_loads_any_saved_model(model, tmp_path):
    model.save(tmp_path)
    loaded, new = load_model(tmp_path), claims(10, seed=1)
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    for copy in (loaded, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(new), model.predict_proba(new))
    if model.model_.name != "ansp":
        with pytest.raises(InputError, match="load_model"):
            ANSPClassifier.load(tmp_path)


def test_a_pan_model_loads_by_the_same_call():
    assert "en" in load_model(FIXTURES / "pan-model-format-1")


def test_the_users_random_numbers_and_threads_are_left_alone(tmp_path):
    table, state, threads = claims(40), torch.get_rng_state(), torch.get_num_threads()
    small().fit(table, table.label).save(tmp_path)
    load_model(tmp_path).predict(table)
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


def test_a_failed_prediction_brings_the_network_back_to_the_cpu(monkeypatch):
    table = claims(40)
    model = small().fit(table, table.label)
    network, moves = model.model_.parts["ansp"].network, []
    monkeypatch.setattr(network, "cpu", lambda: moves.append("cpu"))
    model.predict(table)
    monkeypatch.setattr(network, "forward", lambda batch: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.predict(table)
    assert moves == ["cpu", "cpu"]


def test_the_manual_explains_every_parameter():
    page = (Path(__file__).parents[1] / "book" / "estimator.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", page, re.MULTILINE))
    defaults = TextClassifier().get_params() | ANSPClassifier().get_params()
    assert {name: ast.literal_eval(default) for name, default in listed.items()} == defaults


def test_numbers_can_be_declared_categories():
    table = claims(40)
    for dtype, kind in [(int, "number"), (str, "number"), ("category", "category")]:
        model = linear(meta="shares").fit(table.astype({"shares": dtype}), table.label)
        assert model.model_.columns.of_kind(kind) == ("shares",)


def test_kept_words_follow_the_policy():
    table = claims(40)
    model = small(policy="sighted").fit(table.text, table.label)
    assert model.kept_words(["Hoax w1", "", "w2"]) == [["hoax", "w1"], [], ["w2"]]
    part = model.model_.parts["ansp"]
    hoax = part.network.inputs.table[part.vocabulary.rows["hoax"]]
    part.network.selector.policy.word.data = -100 * hoax
    assert "hoax" not in model.kept_words(["Hoax w1"])[0]


@pytest.mark.parametrize("model", [small(epochs=4, rate=0.03, gamma=0), linear()])
def test_history_never_holds_a_rows_own_label(model):
    table = claims(300).assign(speaker=range(300))
    table["text"] = [f"w{i % 40} w{i // 40}" for i in range(300)]
    model.set_params(history="speaker").fit(table, table.label)
    (part,) = model.model_.parts.values()
    assert part.encoder.metadata.centre == [0, 0, 0, 0]
    assert model.validation_.accuracy.max() < 0.6


def test_a_saved_model_knows_words_that_training_lacked(tmp_path):
    table, vectors = claims(60), tmp_path / "glove.txt"
    words = ["confirmed", "hoax", "perhaps", "fabricated"]
    rows = np.random.default_rng(0).normal(size=(3, 20))[[0, 1, 2, 1]]
    pd.DataFrame(rows, words).to_csv(vectors, sep=" ", header=False)
    model = small(vectors=vectors).fit(table, table.label)
    model.save(tmp_path / "model")
    vectors.unlink()
    loaded = ANSPClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))
    hoax, synonym, unknown = loaded.predict_proba(["hoax", "fabricated", "zzz"])
    assert np.allclose(hoax, synonym) and not np.allclose(hoax, unknown)


def test_a_model_of_format_1_predicts_as_it_did(tmp_path):
    expected = pd.DataFrame(json.loads((FIXTURES / "model-1-predictions.json").read_text()))
    ANSPClassifier.load(FIXTURES / "model-1").save(tmp_path)
    for model in (load_model(FIXTURES / "model-1"), load_model(tmp_path)):
        assert model.kl_scale == model.model_.parts["ansp"].settings.kl_scale == 1
        assert model.predict(expected).tolist() == expected.prediction.tolist()
        found = model.predict_proba(expected)
        np.testing.assert_allclose(found, [*expected.probabilities], atol=1e-4)
        with pytest.raises(InputError, match="has '1,200'"):
            model.predict(expected.assign(shares="1,200"))


def test_a_large_corpus_loses_its_pieces_and_then_its_ends(monkeypatch):
    table = claims(60)
    monkeypatch.setattr(linear_part, "MOST_CHARACTERS", 100)
    model = linear().fit(table, table.label)
    assert list(model.model_.parts["linear"].model.tfidf.terms) == ["words"] and not model.notes_
    monkeypatch.setattr(linear_part, "MOST_CHARACTERS_OF_WORDS", 1_200)
    assert "100% of the texts are longer" in model.fit(table, table.label).notes_[0]


def test_calibration_undoes_overconfidence_and_ignores_noise():
    random = np.random.default_rng(0)
    margins, noise = random.normal(size=(2, 5_000, 3)) * 2
    labels = random.multinomial(1, softmax(margins, axis=1)).argmax(1)
    assert calibrate(10 * margins, labels)[0] == pytest.approx(0.1, rel=0.15)
    blend = candidates({"linear": margins, "ansp": noise}, labels)["blend"]
    assert blend["linear"] == pytest.approx(1, rel=0.15) and blend["ansp"] < 0.05


def test_probabilities_match_how_often_it_is_right():
    table, new = claims(600, classes=2), claims(1_000, seed=1, classes=2)
    flipped = np.random.default_rng(2).random(600) < 0.25
    model = linear().fit(table, (table.label == "true") ^ flipped)
    assert model.predict_proba(new).max(1).mean() == pytest.approx(0.75, abs=0.05)


@pytest.fixture
def splits(monkeypatch):
    """The sides of the held-out split, as ``compare`` makes them."""
    made, hold_out = [], comparison.hold_out
    monkeypatch.setattr(comparison, "hold_out", lambda *a: made.append(hold_out(*a)) or made[-1])
    return made


def test_near_copies_with_one_footer_score_near_chance(splits):
    random = np.random.default_rng(0)
    footer, stories = babble(random, 200), [babble(random, 12) for _ in range(100)]
    texts = [f"{story} {mark} {footer}" for story in stories for mark in ("wow", "RT", "see")]
    table = pd.DataFrame({"text": texts, "label": random.integers(2, size=100).repeat(3)})
    assert compare(linear(), table, "label").accuracy.max() < 0.8
    kept, held = splits[0]
    assert len(held) == 60 and set(kept // 3).isdisjoint(held // 3)


def test_long_copies_stay_on_one_side(splits):
    random = np.random.default_rng(0)
    texts = np.repeat([babble(random, 450, 90_000) for _ in range(40)], 2)
    compare(linear(), pd.DataFrame({"text": texts, "label": np.arange(80) // 2 % 2}), "label")
    kept, held = splits[0]
    assert len(held) == 16 and set(kept // 2).isdisjoint(held // 2)


def test_copies_are_found_once_and_scored_rows_choose_nothing(monkeypatch, splits):
    calls = []
    # The split reads the texts, so hold it still while they change.
    monkeypatch.setattr(training, "copy_groups", lambda t: calls.append(t) or np.arange(len(t)))
    monkeypatch.setattr(training, "VALIDATION_ROWS", 15)
    table = claims(60)
    model = TextClassifier(meta=["shares"], true_labels=["true"], vectors="train", epochs=1)
    models = [clone(model).set_params(model="blend") for _ in range(2)]
    compare(models[0], table, "label")
    other, held = table.copy(), splits[0][1]
    other.loc[held, "text"] += " unseen"
    other.loc[held, "shares"] = 10**9
    assert compare(models[1], other, "label").tested[0] == len(held)
    np.testing.assert_array_equal(*(model.predict_proba(table) for model in models))
    compare(model, table, "label", refit=("linear", "ansp"))
    assert len(calls) == 3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch finds no GPU")
def test_a_gpu_leaves_no_trace(tmp_path):
    table, state = claims(60), torch.cuda.get_rng_state()
    model = small(meta=["speaker"], device="cuda").fit(table, table.label)
    model.save(tmp_path / "model")
    loaded = ANSPClassifier.load(tmp_path / "model", "cpu")
    np.testing.assert_allclose(loaded.predict_proba(table), model.predict_proba(table), atol=2e-2)
    assert not any(weight.is_cuda for weight in model.model_.parts["ansp"].network.parameters())
    assert torch.equal(torch.cuda.get_rng_state(), state)
