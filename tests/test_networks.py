"""What every network owes the trainer: no trace of padding, and one result for a seed."""

import numpy as np
import pytest
import tiny
import torch
from torch.nn import functional
from torch.testing import assert_close

from ansp_lib import train
from ansp_lib.features.encode import RARE, commoner_words
from ansp_lib.models.neural import NETWORKS

LENGTHS = [5, 1, 3, 2, 9, 4, 1, 7] * 4
ROWS = np.arange(len(LENGTHS))
VARIANTS = {name: {"name": name} for name in NETWORKS} | {
    "sighted": {"policy": "sighted"},
    "cooperative": {"cooperative": True},
    "tuned vectors": {"tune_vectors": True},
    "released": {"design": "released"},
}
every_network = pytest.mark.parametrize("variant", VARIANTS)


def build(variant, **changes):
    has_policy = VARIANTS[variant].get("name", "ansp") == "ansp" and variant != "released"
    make = tiny.opinionated if has_policy else tiny.network
    return make(**{k: v for k, v in VARIANTS[variant].items() if v != "ansp"} | changes)


def trainer_of(model, device="cpu", seed=0, **changes):
    return train.Trainer(model, tiny.arrays(LENGTHS), tiny.settings(**changes), device, seed)


@every_network
@torch.no_grad()
def test_padding_and_batch_mates_change_no_prediction(variant):
    model, batch = build(variant, keep=0.6).eval(), tiny.batch(LENGTHS[:8])
    alone = []
    for row, length in enumerate(batch["lengths"]):
        single = {name: tensor[row : row + 1] for name, tensor in batch.items()}
        alone.append(model(single | {"tokens": single["tokens"][:, :length]}))
    expected = torch.cat(alone)
    assert expected.std(0).min() > 1e-3
    assert_close(model(batch), expected)
    assert_close(model(batch | {"tokens": functional.pad(batch["tokens"], (0, 11))}), expected)


def test_tuning_moves_only_the_vectors_of_the_commoner_training_words():
    tokens = np.array([[1, 2, 0]] * RARE + [[3, 2, 0]] * (RARE - 1))
    assert commoner_words(tokens) == [1, 2]
    model, words = build("tuned vectors"), {"tokens": torch.arange(1 + tiny.WORDS)[None]}
    before = model.eval().inputs.words(words).detach()[:, 0]
    assert_close(before, model.inputs.table)
    trainer_of(model, epochs=2).fit(ROWS, ROWS)
    moved = (model.eval().inputs.words(words)[:, 0] != before).any(1)
    assert moved.nonzero().flatten().tolist() == list(range(1, tiny.WORDS // 2))


def test_the_released_design_classifies_from_both_encoders_and_opposes_only_the_common_one():
    model, batch = build("released", alpha=0.05, beta=0.01).eval(), tiny.batch(LENGTHS)
    parts, (f_s, f_p) = model.losses(batch), model.features(batch)
    s, p = (functional.normalize(f - f.mean(0), dim=1) for f in (f_s, f_p))
    assert_close(parts["ind"], (s.T @ p).square().mean())
    assert_close(parts["loss"], parts["task"] + 0.05 * parts["adv"] + 0.01 * parts["ind"])
    judged = batch["binary"] >= 0
    logits = model.discriminator(f_s)[judged, 0]
    plain = functional.binary_cross_entropy_with_logits(logits, batch["binary"][judged])
    task, adv, helping = (tiny.gradients(x, model) for x in (parts["task"], parts["adv"], plain))
    assert_close(adv["discriminator.weight"], helping["discriminator.weight"])
    for name in (f"encoders.layers.{k}.weight" for k in range(3)):
        assert_close(adv[name], -helping[name])
        assert [half.any() for half in adv[name].chunk(2)] == [True, False]
        assert all(half.any() for half in task[name].chunk(2))


def test_padding_changes_no_loss():
    model, batch = tiny.opinionated().eval(), tiny.batch(LENGTHS)
    padded = batch | {"tokens": functional.pad(batch["tokens"], (0, 11))}
    assert_close(model.losses(padded), model.losses(batch))


@every_network
def test_predictions_need_no_labels_and_come_in_the_order_asked(variant):
    model, rows = build(variant), np.random.default_rng(0).permutation(ROWS)
    unlabelled = {k: v for k, v in tiny.arrays(LENGTHS).items() if k not in ("labels", "binary")}
    found = train.Trainer(model, unlabelled, tiny.settings(), "cpu").predict(rows)
    assert_close(torch.tensor(found), model(tiny.batch(LENGTHS)).softmax(1)[rows])


@every_network
def test_one_seed_gives_one_result(variant):
    def result(seed):
        trainer = trainer_of(build(variant, seed=seed, keep=0.6), seed=seed, epochs=2)
        history = trainer.fit(ROWS[:24], ROWS[24:])
        return [epoch["loss"] for epoch in history], trainer.predict(ROWS).tolist()

    assert result(0) == result(0) != result(1)


def test_training_returns_to_the_first_best_validation_epoch():
    trainer, seen = trainer_of(build("bilstm-meta"), epochs=8, rate=0.1), []
    history = trainer.fit(ROWS[:16], ROWS[16:], lambda epoch: seen.append(trainer.predict(ROWS)))
    best = np.argmax([epoch["valid_accuracy"] for epoch in history])
    assert best < len(history) - 1
    assert np.array_equal(trainer.predict(ROWS), seen[best])


@pytest.mark.skipif(not train.uses_bfloat16("cpu"), reason="this CPU trains in float32")
def test_bfloat16_gives_every_weight_its_gradient():
    """Autocast keeps its casts, and the walk asks for some of them with gradients off."""

    def gradients(enabled):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(train, "uses_bfloat16", lambda device: enabled)
            trainer = trainer_of(tiny.network().eval())
            trainer.step(torch.tensor(ROWS), max(LENGTHS))
        return [w.grad.flatten() for w in trainer.model.parameters() if w.requires_grad]

    for low, full in zip(gradients(True), gradients(False), strict=True):
        assert (low - full).norm() < 0.1 * full.norm()
