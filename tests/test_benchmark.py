"""``ansp splits``, ``ansp score``, ``ansp results --runs`` and ``ansp rerun``."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ansp_lib import data
from ansp_lib.audit import audit
from ansp_lib.cli import app
from ansp_lib.core.errors import InputError
from ansp_lib.data.job import jobs_of
from ansp_lib.lab import Lab
from ansp_lib.lab.exchange import export, row_ids
from ansp_lib.results import COLUMNS, one
from ansp_lib.spec import Spec

CASES = [(name, protocol) for name in data.TITLES for protocol in data.find(name).protocols]


def ansp(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def read(folder, side):
    files = sorted(folder.glob(f"*/{side}.csv"))
    return pd.concat(pd.read_csv(file, dtype=str, keep_default_na=False) for file in files)


def published_answers(dataset, model):
    """A published row's own predictions, as a file would hold them."""
    lab = Lab("test")
    return pd.concat(
        pd.DataFrame(
            {
                "id": row_ids(record.spec, record.test.fold, record.test.rows),
                "prediction": np.array(record.labels)[record.test.predicted],
                "seed": record.spec.seed,
            }
        )
        for record in lab.repeat([lab.published(dataset, model=model)])[0]
    ).sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def answers():
    return published_answers("twitter16", "best")


def score(table, folder, *options, name="mine.csv"):
    table.to_csv(folder / name, index=False)
    return ansp("score", "twitter16", folder / name, *options)


def test_an_id_never_changes():
    assert row_ids(Spec("liar", seed=1), [0, 0], [0, 1]) == ["ry7vkxyolmhpkp", "ramlvphwrx2s5e"]


@pytest.mark.parametrize(("dataset", "protocol"), CASES)
def test_an_export_has_unique_ids_and_no_forbidden_column(tmp_path, dataset, protocol):
    export(dataset, protocol, tmp_path, "sample")
    train, valid, test = (read(tmp_path, side) for side in ("train", "valid", "test"))
    assert pd.concat([train, valid, test])["id"].is_unique
    assert [*test.columns, "label"] == list(train)
    assert list(test)[:2] == ["id", "text"]
    assert not len(test.filter(regex="^(event|time|split|count_.*|tree|tweets)$").columns)


@pytest.mark.parametrize(("dataset", "protocol"), CASES)
def test_every_split_is_that_of_the_published_records(real_data, dataset, protocol):
    needed = (dataset, *data.protocol_of(dataset, protocol).needs)
    real_data(*(data.find(name).folder for name in needed))
    (records,) = Lab("test").repeat([Spec(dataset, protocol, "majority")])
    for record in records:
        folds = [job.fold for job in jobs_of(record.spec)]
        for side in ("valid", "test"):
            rows = np.concatenate([getattr(fold, side) for fold in folds])
            assert rows.tolist() == getattr(record, side).rows.tolist()


def test_an_export_holds_the_published_rows_and_no_shortcut(real_data, tmp_path):
    real_data("weibo")
    folders, posts = export("weibo", "clean", tmp_path), data.load("weibo")
    texts, (records,) = read(tmp_path, "test"), Lab("t").repeat([Spec("weibo", model="majority")])
    texts = texts.set_index("id")["text"]
    for record in records:
        ids = row_ids(record.spec, record.test.fold, record.test.rows)
        assert texts[ids].tolist() == posts["text"][record.test.rows].tolist()
    train = pd.read_csv(folders[0] / "train.csv")[["id", "label"]].assign(text="the same")
    assert not [f for f in audit(train, "text", "label").findings if "id" in f.message.split("'")]
    assert abs((train["label"] == "rumour").corr(pd.Series(range(len(train))))) < 0.06


def test_an_export_replaces_nothing_and_refuses_another_copy(tmp_path, monkeypatch):
    (folder,) = export("liar", "clean", tmp_path, "sample")
    export("liar", "clean", tmp_path, "sample")
    (folder / "test.csv").write_text("mine")
    with pytest.raises(InputError, match="test.csv holds something else"):
        export("liar", "clean", tmp_path, "sample")
    assert (folder / "test.csv").read_text() == "mine"
    monkeypatch.setenv("ANSP_DATA", str(tmp_path / "data"))
    data.write_samples(tmp_path / "data", ["liar"])
    with pytest.raises(InputError, match="would not be the book's"), pytest.warns(UserWarning):
        export("liar", "clean", tmp_path / "other")


def test_a_published_rows_predictions_get_its_published_figures(answers, tmp_path, monkeypatch):
    monkeypatch.setenv("ANSP_DATA", str(tmp_path / "none"))
    shouted = answers.assign(prediction=answers["prediction"].str.upper())
    figures = pd.read_csv(io.StringIO(score(shouted, tmp_path, "--format", "csv").stdout))
    lab, numbers = Lab("test"), ["mean", "low", "high", "runs"]
    best, ansp_row = (lab.published("twitter16", model=model) for model in ("best", "ansp"))
    expected = pd.concat([lab.report([best]), lab.gains([(best, ansp_row)])])
    assert list(figures) == COLUMNS
    for metric in ("accuracy", "macro_f1", "accuracy_over_ansp"):
        ours, theirs = (one(each, metric=metric)[numbers] for each in (figures, expected))
        assert ours.tolist() == pytest.approx(theirs.tolist(), abs=1e-6)
    assert one(figures, metric="accuracy_over_best")[numbers].tolist() == [0, 0, 0, 3]


def test_whole_seeds_may_be_left_out(answers, tmp_path):
    done = score(
        answers[answers["seed"] == 1], tmp_path, "--against", "best, lr", name="v3.5.csv.gz"
    )
    assert "Scored on 1 of 3 seeds. Left out: 0, 2." in done.stderr
    assert [line.split()[:2] for line in done.stdout.splitlines()[1:4]] == [
        [name, "1"] for name in ("v3.5", "best", "lr")
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[3:], "3 ids are missing"),
        (lambda t: pd.concat([t, t[:2]]), "2 ids are repeated"),
        (lambda t: t.assign(id=["x", *t["id"][1:]]), "1 id is unknown, such as 'x' at line 2"),
        (lambda t: t.assign(prediction=["", "2", *t["prediction"][2:]]), "label is in 2 of"),
        (lambda t: t.drop(columns="prediction"), "no column 'prediction'"),
    ],
)
def test_faults_in_a_file_are_counted(answers, tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        score(spoil(answers), tmp_path)


def test_a_name_stays_text_in_every_format(answers, tmp_path):
    def shown(form):
        return score(answers, tmp_path, "--format", form, "--name", "=a_b|c&d").stdout

    # A name stands level with its figures, and their intervals have the next line.
    named = re.escape(r"=a\_b\textbar{}c\&d & 3 & ")
    assert re.search(rf"\n{named}\d\.\d+ & .*\n &  & \\scriptsize \(\d", shown("latex"))
    assert "\n| =a\\_b\\|c\\&d " in shown("markdown")
    assert "'=a_b|c&d" in shown("csv")


def test_a_run_can_be_traced_and_trained_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSP_RUNS", str(tmp_path))
    lab, options = Lab("page", "sample", "cpu", 1, seeds=2), ("--profile", "sample")
    figures = lab.report([Spec("liar", model="lstm").but(hidden=4, dimensions=20)])
    runs = pd.read_csv(io.StringIO(ansp("results", "--runs", *options).stdout))
    assert (runs["seed"].tolist(), runs["epochs"].tolist()) == ([0, 1], [2, 2])
    assert runs["accuracy"].mean() == pytest.approx(one(figures, metric="accuracy")["mean"], 1e-4)
    key = runs["key"][1]
    assert "48 of 48 predictions are the same" in ansp("rerun", key, *options).stdout

    edited = lab.store.read(f"runs/{key}")
    edited["test"]["predicted"][0] = (edited["test"]["predicted"][0] + 1) % 6
    lab.store.write(f"runs/{key}", edited)
    assert "Test: 47 of 48" in ansp("rerun", key, *options).stdout
    lab.store.write(f"runs/{key}", edited | {"spec": edited["spec"] | {"inputs": ["liar:0"]}})
    with pytest.raises(InputError, match="another copy of liar"):
        ansp("rerun", key, *options)
    with pytest.raises(InputError, match="No published run has the key"):
        ansp("rerun", key)
