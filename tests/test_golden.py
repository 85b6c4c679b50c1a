"""Small runs with stored answers. They fail when the numerics change and a version does not.

After raising a model's version, store its new answers: ``python -m tests.test_golden``.
That leaves alone every answer whose version has not been raised.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from ansp_lib import models
from ansp_lib.core.files import PACKAGE
from ansp_lib.lab.identity import identify
from ansp_lib.lab.runs import execute
from ansp_lib.models import CHALLENGERS, MODELS
from ansp_lib.models.pan import PAN_MODELS
from ansp_lib.spec import Settings, Spec

ANSWERS = Path(__file__).parent / "fixtures" / "golden.json"
SMALL = {"sample": True, "vectors": "train", "dimensions": 24, "hidden": 8, "epochs": 2}
SMALL["kl_scale"] = 1.0  # an answer belongs to its settings, whatever the default
ON_TREES = [name for name, model in MODELS.items() if "propagation" in model.function]
ON_TWEETS = ("publisher", "pooled")
SPECS = {
    f"{dataset}/{name}": Spec(dataset, "clean", name).but(**SMALL)
    for dataset, names in (
        ("liar", [name for name in MODELS if name not in [*ON_TREES, "date-rule"]]),
        ("twitter16", [*ON_TREES, "date-rule"]),
        ("liar", [name for name in CHALLENGERS if name not in ("fine-tuned", *ON_TWEETS)]),
        ("twitter15", ON_TWEETS),
        ("pan-en", PAN_MODELS),
    )
    for name in names
}
SPECS |= {
    "weibo/ansp": Spec("weibo").but(**SMALL),
    "weibo/best": Spec("weibo", model="best").but(**SMALL),
    "liar/ansp/sighted": Spec("liar").but(policy="sighted", **SMALL),
    "liar/ansp/released": Spec("liar").but(design="released", **SMALL),
    "liar/ansp/tuned": Spec("liar").but(tune_vectors=True, **SMALL),
    "liar/ansp/scaled": Spec("liar").but(**SMALL).but(kl_scale=5.0),
    "pan-en/cnn/ensemble": Spec("pan-en", model="cnn").but(ensemble="prose", **SMALL),
}
SPECS["real"] = Spec("liar", "paper").but(hidden=16, epochs=2, train_share=0.3, kl_scale=1.0)


def answer(spec):
    with mock.patch("ansp_lib.train.uses_bfloat16", return_value=False):
        record = execute(identify(spec))
    losses = record.epochs.filter(["task", "adv", "ind", "diff", "policy", "keep_rate"])
    scored = record.test if len(record.test.rows) else record.valid
    return {
        "version": record.spec.version,
        "accuracy": scored.accuracy,
        "probabilities": scored.probabilities[:4].tolist(),
        "losses": losses.head(2).to_dict("list"),
    }


def check(name, tolerance):
    found, stored = answer(SPECS[name]), json.loads(ANSWERS.read_text())[name]
    assert found["version"] == stored["version"], "store the new version's answers"
    assert found["losses"].keys() == stored["losses"].keys()
    for part, values in stored["losses"].items():
        np.testing.assert_allclose(found["losses"][part], values, tolerance, 1e-3, err_msg=part)
    return found, stored


@pytest.fixture
def settings_read(monkeypatch):
    """The names of the settings that models read, other than by copying them all."""
    names = set()

    def spy(settings, name):
        reader = Path(sys._getframe(1).f_code.co_filename)
        if name in Settings.__dataclass_fields__ and reader.parent.name != "lab":
            names.update([name] * (reader.is_relative_to(PACKAGE) and reader.name != "spec.py"))
        return object.__getattribute__(settings, name)

    monkeypatch.setattr(Settings, "__getattribute__", spy)
    return names


@pytest.mark.parametrize("name", [name for name in SPECS if name != "real"])
def test_the_numerics_are_those_of_this_version(name, settings_read):
    found, stored = check(name, 0.01)
    np.testing.assert_allclose(found["probabilities"], stored["probabilities"], atol=0.01)
    # A setting that the registry left out would be reset, and so silently ignored.
    declared = models.find(SPECS[name].dataset, SPECS[name].model).reads
    if name not in ("pan-en/svm", "pan-en/best"):  # whose shared code passes settings along unused
        assert settings_read - {"train_share", "without"} <= set(declared)


def test_a_short_run_on_real_liar(real_data):
    real_data("liar", "vectors")
    found, stored = check("real", 0.05)
    assert found["accuracy"] == pytest.approx(stored["accuracy"], abs=0.02)


def renewed(stored):
    """The answers, with new ones only for a new run or a raised version."""

    def is_new(name, spec):
        version = models.find(spec.dataset, spec.model).version
        return name not in stored or version > stored[name]["version"]

    return {n: answer(spec) if is_new(n, spec) else stored[n] for n, spec in SPECS.items()}


def test_an_answer_is_stored_again_only_for_a_new_version():
    stored = json.loads(ANSWERS.read_text())
    stored["liar/majority"]["accuracy"] = stored["liar/lr"]["accuracy"] = 2
    stored["liar/lr"]["version"] -= 1
    again = renewed(stored)
    assert again["liar/majority"]["accuracy"] == 2 > again["liar/lr"]["accuracy"]


if __name__ == "__main__":
    answers = renewed(json.loads(ANSWERS.read_text()))
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in answers.items())
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
