"""A reader's own model, data set and settings."""

import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ansp_lib import data, evaluate, models, register_dataset, register_model
from ansp_lib.core.errors import InputError
from ansp_lib.features.text import tokenise
from ansp_lib.lab import Lab
from ansp_lib.results import COLUMNS, Row, as_published, one, select
from ansp_lib.spec import Settings, Spec


@pytest.fixture(autouse=True)
def own_registries(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSP_RUNS", str(tmp_path))
    monkeypatch.setattr(models, "OWN", {})
    monkeypatch.setattr(data, "DATASETS", dict(data.DATASETS))


def sample_lab(**custom):
    return Lab("table5", "sample", "cpu", 1, **custom)


def pipeline(c=1.0):
    words = TfidfVectorizer(
        tokenizer=tokenise, token_pattern=None, ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    return make_pipeline(
        make_column_transformer((words, "text")), LogisticRegression(C=c, max_iter=300)
    )


class Spy(BaseEstimator):
    seen = []

    def __init__(self, answer=None):
        self.answer = answer

    def fit(self, X, y):
        self.label_ = y[0]
        self.seen.append(X)
        return self

    def predict(self, X):
        self.seen.append(X)
        return [self.answer or self.label_] * len(X)


def test_a_plain_pipeline_matches_the_books_lr_on_sample_data():
    figures = evaluate(pipeline(0.1), "twitter16", against="lr", profile="sample")
    assert list(figures) == COLUMNS
    assert one(figures, metric="accuracy")["mean"] > 0
    assert (select(figures, metric="accuracy_over_lr")[["mean", "low", "high"]] == 0).all(axis=None)


def test_a_plain_pipeline_matches_the_published_lr_row(real_data):
    real_data("twitter16")
    grid = {"logisticregression__C": [0.1, 1.0, 10.0]}
    figures = evaluate(pipeline(), "twitter16", "clean", ["lr", "best"], grid=grid)
    assert one(figures, metric="accuracy_over_lr")[["mean", "low", "high"]].tolist() == [0, 0, 0]
    assert one(figures, metric="accuracy_over_best")["mean"] < 0
    assert set(figures["runs"]) == {3}


@pytest.mark.parametrize("dataset", list(data.TITLES))
def test_a_model_sees_only_what_the_protocol_allows(dataset):
    Spy.seen.clear()
    evaluate(Spy(), dataset, against=(), profile="sample")
    for frame in Spy.seen:
        assert "text" in frame
        assert not len(frame.filter(regex="^(id|label|event|time|split|count_.*)$").columns)
        assert frame.index.equals(pd.RangeIndex(len(frame)))


def test_history_is_rebuilt_under_clean_and_held_out_rows_are_shuffled():
    liar, seen = data.load("liar", sample=True), {}
    for protocol in ("paper", "clean"):
        evaluate(Spy(), "liar", protocol, against=(), profile="sample")
        seen[protocol] = Spy.seen[-1]
    test = liar[liar["split"] == "test"]
    assert sorted(seen["clean"]["text"]) == sorted(test["text"])
    assert seen["clean"]["text"].tolist() != test["text"].tolist()
    assert seen["paper"]["history_false"].sum() == test["count_false"].sum()
    assert seen["clean"]["history_false"].sum() < test["count_false"].sum()


def test_training_rows_are_shuffled_and_labels_may_be_numbers():
    class Noisy:
        def fit(self, X, y):
            assert y.dtype.kind == "i"
            assert np.count_nonzero(np.diff(y)) > 40  # the file has one class, then the other

        def predict(self, X):
            return np.random.randint(2, size=len(X)).astype(float)

    options = {"against": (), "profile": "sample", "label_numbers": True}
    before = np.random.get_state()[1].copy()
    pd.testing.assert_frame_equal(*(evaluate(Noisy(), "weibo", **options) for _ in "12"))
    assert (np.random.get_state()[1] == before).all()


def test_an_unset_random_state_follows_the_seed_and_the_estimator_is_untouched():
    guess = DummyClassifier(strategy="uniform")
    first, second = (evaluate(guess, "liar", against=(), profile="sample", seeds=2) for _ in "12")
    pd.testing.assert_frame_equal(first, second)
    assert guess.random_state is None
    assert not hasattr(guess, "classes_")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (Spy("maybe"), {}, "predicted 'maybe', which is none of"),
        (Spy, {}, "must be an object with fit"),
        (Spy(), {"dataset": "lair"}, "Unknown data set 'lair'"),
        (Spy(), {"dataset": "celebrities"}, "no labels to predict"),
        (Spy(), {"protocol": "time"}, "Unknown liar protocol 'time': choose from paper, clean"),
        (Spy(), {"against": "bset"}, "No row 'bset' is published.*best"),
    ],
)
def test_a_mistake_is_named(model, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, **{"dataset": "liar", "against": (), "profile": "sample"} | options)


def test_a_model_defined_here_is_a_row_even_in_other_processes():
    class Always(BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return ["true"] * len(X)

    lab, mine = Lab("mine", "sample", "cpu", 2), Spec("liar", model=register_model("a", Always()))
    figures = lab.report([mine, mine.but(protocol="paper")])
    assert select(figures, metric="accuracy")["mean"].tolist() == pytest.approx([1 / 6] * 2)
    key = lab.adapt(mine).key
    Always.predict = lambda self, X: ["false"] * len(X)
    assert lab.adapt(mine).key != key


def test_changing_a_registered_models_parameters_makes_a_new_run():
    specs = (Spec("liar", model=register_model("mine", pipeline(c))) for c in (1, 1, 2))
    first, same, other = (sample_lab().adapt(spec).key for spec in specs)
    assert first == same != other
    with pytest.raises(InputError, match="one of the book's own"):
        register_model("ansp", pipeline())


def stories(rows=120):
    """Random labels, which a model can learn only by recognising the story."""
    random = np.random.default_rng(0)
    story = np.arange(rows) // 4
    words = random.integers(10**6, size=(rows, 6))
    return pd.DataFrame(
        {
            "Body": [
                f"story{s} " + " ".join(f"w{w}" for w in words[i]) for i, s in enumerate(story)
            ],
            "verdict": random.choice(["Real", "fake"], rows)[story],
            "story": story,
            "posted": pd.date_range("2020-01-01", periods=rows).astype(str),
            "likes": random.integers(100, size=rows),
        },
        index=random.permutation(rows),
    )


def test_a_frame_is_a_data_set_with_leak_free_protocols():
    columns = {"text": "Body", "label": "verdict", "group": "story", "date": "posted"}
    name = register_dataset("mine", stories(), meta=["likes"], **columns)
    specs = [Spec(name, protocol, "lr").but(c=100) for protocol in ("paper", "clean", "time")]
    lab = Lab("mine", jobs=1)
    sent = pickle.loads(cloudpickle.dumps(data.find(name)))  # as it travels to a worker
    assert len(sent.protocols["clean"].split(sent.read(None), 0)) == 5
    paper, clean, _ = select(lab.report(specs, 1), metric="accuracy")["mean"]
    assert paper > 0.85 > 0.7 > clean
    (newest,) = lab.run(specs[2:])
    assert newest.test.rows.mean() > newest.valid.rows.mean() > 60
    register_dataset("mine", stories()[:100], meta=["likes"], **columns)
    assert len(lab.run(specs[:1])[0].test.rows) == 100


def test_ansp_needs_the_true_labels_of_a_frame_with_more_than_two():
    frame = data.load("liar", sample=True)
    register_dataset("mine", frame)
    assert sample_lab().adapt(Spec("mine", model="lr")).model == "lr"
    with pytest.raises(InputError, match="register it with true_labels"):
        sample_lab().run([Spec("mine")])
    register_dataset("mine", frame, true_labels="TRUE")
    assert data.find("mine").task.true == ("true",)
    assert sample_lab().adapt(Spec("mine")).model == "ansp"


def test_dates_may_be_fractions():
    frame = stories().assign(year=2020 + np.arange(120) / 700)
    register_dataset("mine", frame, text="Body", label="verdict", date="year")
    (record,) = Lab("mine", jobs=1).run([Spec("mine", "time", "majority")])
    assert record.test.rows.min() > 60


def test_evaluate_takes_a_frame():
    frame = stories().rename(columns={"Body": "text", "verdict": "label"})
    figures = evaluate(pipeline(100), frame, against="majority", seeds=1)
    assert one(figures, metric="accuracy_over_majority")["low"] > 0


def test_pairing_refuses_runs_whose_rows_differ():
    specs = [Spec("liar", model="majority"), Spec("twitter16", model="majority")]
    liar, tweets, other_seed = sample_lab().run([*specs, specs[1].but(seed=1)])
    for ours, theirs in (([liar], [tweets]), ([tweets], [other_seed]), ([liar], [liar, liar])):
        with pytest.raises(InputError, match="cannot be paired"):
            Row("", ours, against=Row("", theirs))


def test_a_published_row_can_be_had_by_name():
    lab = Lab("mine")
    (tuned,) = lab.tune([as_published("liar", "clean")])
    assert lab.published("liar", "clean", "ansp").settings == tuned.settings != Settings()
    assert lab.published("liar", "clean", "ansp", "basic").settings.alpha == 0
    assert (
        one(lab.report([lab.published("twitter16", model="best")]), metric="accuracy")["runs"] == 3
    )


def test_a_readers_settings_reach_every_run_but_leave_the_pages_own_variations():
    lab = sample_lab(settings={"hidden": 5, "alpha": 0.1, "rate": "1e-3", "epochs": 7})
    (tuned,) = lab.tune([Spec("twitter16")])
    for spec in (tuned, Spec("liar"), lab.published("twitter16")):
        ran = lab.adapt(spec)
        for settings in ran.candidates or [ran.settings]:
            assert (settings.hidden, settings.alpha, settings.rate) == (5, 0.1, 0.001)
            assert settings.epochs == 7
    assert lab.adapt(tuned.but(alpha=0)).candidates[0].alpha == 0


def test_a_readers_variation_does_not_replace_the_pages_record():
    spec, usual = Spec("liar", model="majority"), sample_lab()
    usual.report([spec])
    assert set(sample_lab(seeds=2).report([spec], 1)["runs"]) == {2}
    assert len(usual.store.read("pages/table5")["rows"][0]["runs"]) == 1


@pytest.mark.parametrize(
    ("custom", "message"),
    [
        ({"settings": {"hiden": 64}}, "Unknown setting 'hiden'"),
        ({"settings": {"hidden": "big"}}, "hidden takes a value like 100"),
        ({"settings": {"hidden": 0}}, "hidden must be above zero"),
        ({"settings": "{hidden: 64}"}, "-y"),
        ({"seeds": "[1,2]"}, "how many seeds"),
        ({"seeds": 2, "profile": "published"}, "trains nothing"),
    ],
)
def test_a_bad_parameter_is_named(custom, message):
    with pytest.raises(InputError, match=message):
        Lab("page", **{"profile": "sample"} | custom)
