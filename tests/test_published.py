"""The published records are whole and current, and the README agrees with them."""

import io
import re
import shutil
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ansp_lib.book.examples import COMMAND, run_command
from ansp_lib.cli import app
from ansp_lib.core.files import PROJECT
from ansp_lib.core.stopping import epochs_since_best
from ansp_lib.lab import Lab
from ansp_lib.lab.identity import identify, published_rows
from ansp_lib.lab.profiles import store_of
from ansp_lib.results import COLUMNS, one, papers, select, stored_rows
from ansp_lib.results.summary import TABLES, checksum, summary

STORE = store_of("published")
#: Where each line of the README's table comes from: the page, the data, the model, the shortcut.
TRAINED = [*(f"table{n}" for n in range(3, 8)), *(f"figure{n}" for n in range(4, 9)), "readings"]
HEADLINES = {
    "ANSP on LIAR": ("table4", "liar", "ansp", "", ("table4", "history-rule")),
    "ANSP on Twitter16": ("table7", "twitter16", "ansp", "", ("twitter16_leak", "tweet-id")),
    "PAN ensemble, English": ("pan_table1", "pan-en", "rnn", "ensemble-any", ("pan_table1", "svm")),
    "PAN RNN, Spanish": ("pan_table1", "pan-es", "rnn", "", ("pan_table1", "svm")),
}


def printed(*options):
    output = CliRunner().invoke(app, ["results", *options], catch_exceptions=False).stdout
    return pd.read_csv(io.StringIO(output), keep_default_na=False, na_values={"paper": [""]})


@pytest.fixture(scope="module")
def figures():
    return printed()


def test_every_record_is_used_current_and_consistent():
    used = {name for page in STORE.pages() for name in STORE.read(f"pages/{page}")["uses"]}
    files = [*STORE.folder.glob("runs/*"), *STORE.folder.glob("analyses/*")]
    assert set(files) == set(map(STORE.path, used))
    assert sum(path.stat().st_size for path in STORE.folder.rglob("*")) < 30e6
    gold = defaultdict(lambda: np.full(20_000, -1))
    for key in sorted(name.removeprefix("runs/") for name in used if name.startswith("runs/")):
        record = STORE.record(key)
        assert (identify(record.spec, published_rows).key, record.spec.sample) == (key, False)
        for part in (part for part in (record.valid, record.test) if len(part.rows)):
            chosen = part.probabilities[np.arange(len(part.rows)), part.predicted]
            assert (chosen == part.probabilities.max(1)).all(), key
            seen = gold[record.spec.dataset]
            assert ((seen[part.rows] == part.gold) | (seen[part.rows] < 0)).all(), key
            seen[part.rows] = part.gold


def test_results_has_its_columns_and_no_sign_of_a_leak(figures):
    assert list(figures) == COLUMNS
    clean = select(figures, experiment="table4", dataset="liar", protocol="clean")
    assert select(clean, metric="accuracy")["mean"].max() < 0.33
    assert one(clean, model="ansp", variant="", metric="accuracy")["runs"] == 5
    assert select(figures, dataset="weibo")["paper"].isna().all()


@pytest.mark.parametrize("page", TRAINED)
def test_no_network_is_stalled_near_the_majority_class(page):
    records = [record for row in stored_rows(STORE, page) for record in row.records]
    networks = [record for record in records if len(record.epochs)]
    assert networks
    for record in networks:
        majority = np.bincount(record.valid.gold).max() / len(record.valid.gold)
        assert record.valid.accuracy > majority + 0.03, record.key


@pytest.mark.parametrize("dataset", ["liar", "weibo"])
@pytest.mark.parametrize("protocol", ["paper", "clean"])
def test_a_sweeps_patience_finds_the_best_epoch_of_every_full_run(dataset, protocol):
    lab = Lab("page")
    whole = lab.published(dataset, protocol)
    patience = lab.stop_early([whole])[0].settings.patience
    (records,) = lab.repeat([whole])
    for record in records:
        curve = record.epochs["valid_accuracy"].tolist()
        assert len(curve) == 30
        until_best = range(1, curve.index(max(curve)) + 2)
        assert max(epochs_since_best(curve[:epoch]) for epoch in until_best) < patience


def test_every_claim_has_a_verdict():
    claims = printed("--claims")
    assert len(claims) == len(papers()["claims"])
    assert "not run" not in {*claims["verdict"], *claims["clean_verdict"]}


def test_the_readme_agrees_with_the_records(figures):
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    accuracy = select(figures, metric="accuracy")
    for name, (page, dataset, model, variant, (other, shortcut)) in HEADLINES.items():
        own = select(accuracy, dataset=dataset)
        ours = select(own, experiment=page, model=model, variant=variant)
        paper, clean = (one(ours, protocol=protocol) for protocol in ("paper", "clean"))
        simple = one(own, experiment=other, model=shortcut, protocol="paper")
        expected = [paper["paper"], paper["mean"], clean["mean"], simple["mean"]]
        line = re.search(rf"^\| {name} \|.*", readme, re.M)[0]
        assert list(map(float, re.findall(r"0\.\d+", line))) == pytest.approx(expected, abs=5.1e-4)
    seconds = {c["case"]: c["seconds_per_epoch"] for c in STORE.read("benchmark")["cases"]}
    assert f"costs {seconds['ansp'] / seconds['bilstm']:.1f} epochs" in readme


def test_the_summaries_are_those_of_the_records():
    for name, compute in TABLES.items():
        assert STORE.read(f"summaries/{name}")["checksum"] == checksum(STORE), "run make publish"
        pd.testing.assert_frame_equal(summary(STORE, name), compute(STORE), check_dtype=False)


def test_the_readmes_three_commands_give_a_latex_table(tmp_path):
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    commands = COMMAND.findall(readme.split("## Score your own model")[1].split("\n## ")[0])
    shutil.copytree(PROJECT / "book" / "examples", tmp_path / "book" / "examples")
    *_, table = [run_command(command, tmp_path) for command in commands]
    assert len(commands) == 3
    rows = re.findall(r"^(\w+) & 1 & .*0\.\d{3}", table.split(r"\begin{tabular}")[1], re.M)
    assert rows == ["mine", "best", "ansp"]
