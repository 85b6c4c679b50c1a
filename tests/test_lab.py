import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ansp_lib.book import page, tables
from ansp_lib.core.errors import InputError
from ansp_lib.core.stopping import epochs_since_best
from ansp_lib.lab import Lab, runs
from ansp_lib.models.selection import choose
from ansp_lib.records import Store
from ansp_lib.results import COLUMNS, one, stored_figures
from ansp_lib.spec import Settings, Spec

MAJORITY = Spec("liar", model="majority")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSP_RUNS", str(tmp_path))
    return Lab("table4", "sample", "cpu", jobs=1)


def test_a_killed_sweep_keeps_its_finished_runs_and_resumes(lab, monkeypatch):
    execute, started = runs.execute, []

    def dies_once(spec, device):
        started.append(spec.seed)
        if started == [0, 1]:
            raise KeyboardInterrupt
        return execute(spec, device)

    monkeypatch.setattr(runs, "execute", dies_once)
    with pytest.raises(KeyboardInterrupt):
        lab.repeat([MAJORITY], 3)
    assert [record.spec.seed for record in lab.repeat([MAJORITY], 3)[0]] == [0, 1, 2]
    assert started == [0, 1, 1, 2]


def test_writers_that_share_a_folder_never_show_a_part_of_a_record(tmp_path):
    store = Store(tmp_path)

    def write_then_read(number):
        store.write("runs/same", {"values": [number] * 5000})
        return store.read("runs/same")["values"]

    with ThreadPoolExecutor(4) as pool:
        assert all(v == v[:1] * 5000 for v in pool.map(write_then_read, range(40)))
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["same.json.gz"]


def test_results_are_computed_from_the_records(lab):
    shown = lab.report([MAJORITY])
    pd.testing.assert_frame_equal(stored_figures(lab.store), shown[COLUMNS])
    name = f"runs/{lab.adapt(MAJORITY).key}"
    edited = lab.store.read(name)
    edited["test"]["predicted"] = edited["test"]["gold"]
    lab.store.write(name, edited)
    assert one(stored_figures(lab.store), metric="accuracy")["mean"] == 1


def test_a_record_made_with_other_settings_is_refused(lab):
    name = f"runs/{lab.run([MAJORITY])[0].key}"
    edited = lab.store.read(name)
    edited["spec"]["settings"]["rate"] = 0.5
    lab.store.write(name, edited)
    with pytest.raises(InputError, match="other settings"):
        lab.run([MAJORITY])


def test_a_damaged_or_newer_record_is_named(tmp_path):
    store = Store(tmp_path)
    store.path("cut").write_bytes(gzip.compress(b'{"format": 1}')[:-6])
    store.path("newer").write_bytes(gzip.compress(json.dumps({"format": 99}).encode()))
    with pytest.raises(InputError, match=r"cut\.json\.gz is damaged"):
        store.read("cut")
    with pytest.raises(InputError, match="format 99: upgrade"):
        store.read("newer")


def test_a_format_1_record_opens_whole():
    store = Store(Path(__file__).parent / "fixtures" / "records-format-1")
    record, stored = store.record("ansp"), store.read("runs/ansp")
    assert (record.spec.model, record.spec.settings.hidden, len(record.epochs)) == ("ansp", 8, 2)
    assert (record.spec.settings.kl_scale, record.spec.settings.patience) == (1, 3)
    assert record.test.probabilities.shape == (len(record.test.gold), 6)
    again = json.loads(json.dumps(record.to_json()))
    assert stored.pop("spec")["settings"].items() <= again.pop("spec")["settings"].items()
    assert again == stored


def test_the_published_profile_never_trains():
    with pytest.raises(InputError, match="not published"):
        Lab("table4").run([MAJORITY.but(seed=99)])


def test_a_patience_that_short_runs_cannot_use_up_makes_no_second_run(lab):
    waiting = (Spec("liar").but(patience=patience) for patience in (None, 6, 2, 1))
    none, long, equal, short = (lab.adapt(spec).key for spec in waiting)
    assert none == long == equal != short


@pytest.mark.parametrize(
    ("curve", "waited"), [([0.3], 0), ([0.3, 0.4], 0), ([0.4, 0.3, 0.4], 2), ([0.3, 0.5, 0.4], 1)]
)
def test_only_a_higher_accuracy_renews_patience(curve, waited):
    assert epochs_since_best(curve) == waited


def test_a_key_ignores_the_variant_and_how_a_number_is_spelt():
    assert MAJORITY.but(alpha=0, variant="x").key == MAJORITY.but(alpha=0.0).key != MAJORITY.key


@pytest.mark.parametrize(
    "wrong", [{"protocol": "cleen"}, {"model": "x"}, {"policy": "x"}, {"keep": 0}, {"epochs": 0}]
)
def test_a_bad_specification_names_its_fault(lab, wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        lab.run([MAJORITY.but(**wrong)])


def test_a_wider_network_must_win_by_a_standard_error():
    candidates = [Settings(hidden=32), Settings(hidden=32, rate=0.01), Settings(hidden=100)]
    assert choose(candidates, [0.44, 0.45, 0.49], rows=100) == 1
    assert choose(candidates, [0.44, 0.45, 0.51], rows=100) == 2


def test_text_in_a_table_stays_text():
    html = tables.table(pd.DataFrame({"<i>": ["<script>"], "x": [np.nan]}), "<u>").data
    assert "&lt;script&gt;" in html
    assert not any(tag in html for tag in ("<script>", "<i>", "<u>", "nan"))


def test_bands_gather_their_rows_and_stay_text():
    frame = pd.DataFrame({"data": ["<a>", "b", "<a>"], "x": [1, 2, 3]})
    html = tables.table(frame, bands=1).data
    assert re.findall(r">([^<>\n]+)<", html) == ["x", "&lt;a&gt;", "1", "3", "b", "2"]


def test_a_figure_that_rounds_to_zero_has_no_sign():
    shown = [page.number(value, "+.3f") for value in (-0.0001, 0.0001, -0.01, 10.0)]
    assert shown == ["0.000", "0.000", "\u22120.010", "+10.000"]
