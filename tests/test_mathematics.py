"""The one-pass ANSP against Algorithm 1 as it reads, brute force and worked examples."""

import copy
import itertools
import math
import re

import numpy as np
import pytest
import tiny
import torch
from torch.testing import assert_close

from ansp_lib import train
from ansp_lib.core.files import PROJECT
from ansp_lib.models.ansp import losses
from ansp_lib.models.layers import within
from benchmarks import literal

LENGTHS = [5, 1, 3, 2, 6, 4]
both_policies = pytest.mark.parametrize("policy", ["blind", "sighted"])


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(train, "uses_bfloat16", lambda device: False)


@both_policies
@torch.no_grad()
def test_the_walk_gives_the_states_of_re_encoded_prefixes(policy):
    model = tiny.opinionated(policy=policy)
    reading = model.read(tiny.batch(LENGTHS), select=True)
    x, actions, lstm = reading.x, reading.kept, literal.ordinary(model.common)
    assert 0.2 < actions.mean() < 0.8
    expected = torch.stack([literal.state(lstm, x, actions[: t + 1]) for t in range(len(x))])
    assert_close(torch.cat(reading.states).permute(1, 2, 0), expected)


@both_policies
@torch.no_grad()
def test_exact_action_values_are_the_mean_of_many_roll_outs(policy):
    model, batch = tiny.opinionated(tiny.TEXT, policy=policy), tiny.batch(LENGTHS)
    reading = model.read(batch, select=True)
    x, lengths = reading.x, reading.lengths
    binary, real = (batch["labels"] % 2).float(), within(lengths, len(x))

    def exact():
        return model.selector.action_values(reading, model.discriminator, binary)[:, real]

    lstm, actions = literal.ordinary(model.common), reading.kept
    sampled = literal.sampled_action_values(model, lstm, x, actions, binary, lengths, 5000)[:, real]
    assert_close(exact(), sampled, atol=0.01, rtol=0)
    model.selector.refresh()  # the tolerance is tight enough to tell the two policies apart
    assert (exact() - sampled).abs().max() > 0.05


@both_policies
@pytest.mark.parametrize("length", [1, 5])
@torch.no_grad()
def test_the_method_pages_plain_action_values_are_the_fast_ones(policy, length):
    model, row = tiny.opinionated(tiny.TEXT, policy=policy), tiny.batch([length])
    reading, lstm = model.read(row, select=True), literal.ordinary(model.common)

    def state(actions):
        return literal.state(lstm, reading.x, torch.tensor(actions).float()[:, None])

    def chance(action, held):
        keep = literal.keep_probability(model.selector.rollout, state(held), reading.x[len(held)])
        return keep if action else 1 - keep

    names = {"G_mu": chance, "D": lambda a: literal.right_label(model, state(a), row["binary"])}
    page = (PROJECT / "book" / "method.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(def action_value.*?)```", page, re.S)[1], names)
    taken = reading.kept[:, 0].int().tolist()
    plain = [
        torch.stack([names["action_value"](taken[:t], a, t == length - 1) for t in range(length)])
        for a in (0, 1)
    ]
    fast = model.selector.action_values(reading, model.discriminator, row["binary"])
    assert_close(fast, torch.stack(plain))


def enumerated(model, batch):
    """Each sequence of actions on the batch's one row: its probability, and eq. 13's objective."""
    x, lstm = model.inputs(batch)[0], literal.ordinary(model.common)

    def state(actions):
        return literal.state(lstm, x, torch.tensor(actions).float()[:, None]).detach()

    def chance(policy, earlier, action):
        keep = literal.keep_probability(policy, state(earlier), x[len(earlier)])[0]
        return keep if action else 1 - keep

    def d(actions):
        return literal.right_label(model, state(actions), batch["binary"]).item()

    def value(earlier, action):
        if not earlier:
            return 0.5 - d((action,))
        held, last = earlier[:-1], len(earlier) == len(x) - 1
        return sum(
            chance(model.selector.rollout, held, rolled)
            * ((0 if last else d((*held, rolled))) - d((*held, rolled, action)))
            for rolled in (0, 1)
        )

    policy, steps = model.selector.policy, range(len(x))
    return {
        actions: (
            math.prod(chance(policy, actions[:t], actions[t]).item() for t in steps),
            sum(
                chance(policy, actions[:t], a) * value(actions[:t], a)
                for t, a in itertools.product(steps, (0, 1))
            )
            / len(x),
        )
        for actions in itertools.product((0, 1), repeat=len(x))
    }


@both_policies
def test_the_policy_gradient_equals_enumeration_of_its_objective(policy):
    model, row = tiny.opinionated(tiny.TEXT, policy=policy, guard=0), tiny.batch([4])
    outcomes = enumerated(model, row)
    objective = sum(probability * value for probability, value in outcomes.values())
    expected = tiny.gradients(-objective, model)

    copies = {name: tensor[[0] * 20_000] for name, tensor in row.items()}
    loss = model.losses(copies)["policy"]
    found = tiny.gradients(loss, model)
    assert found.keys() == expected.keys()
    assert loss.item() == pytest.approx(-objective.item(), abs=0.002)
    for name, gradient in expected.items():
        assert gradient.norm() > 1e-4, name
        assert (found[name] - gradient).norm() < 0.03 * gradient.norm(), name

    kept = model.read(copies, select=True).kept.T
    for actions, (probability, _) in outcomes.items():
        share = (kept == torch.tensor(actions)).all(1).float().mean()
        assert share.item() == pytest.approx(probability, abs=0.012)


def without_chance(policy):
    """A model that takes the likelier action, and whose roll-outs always drop."""
    model = tiny.opinionated(policy=policy).eval()
    model.selector.rollout.state.bias.fill_(-100)
    return model


@both_policies
def test_every_loss_and_gradient_equals_algorithm_1_as_it_reads(policy):
    model, batch = without_chance(policy), tiny.batch(LENGTHS)
    found, expected = model.losses(batch), literal.literal_losses(model, batch, 2, padded=12)
    for name, loss in expected.items():
        assert_close(found[name], loss, atol=1e-5, rtol=1e-4)
        ours, theirs = tiny.gradients(found[name], model), tiny.gradients(loss, model)
        assert_close(ours, theirs, atol=1e-5, rtol=1e-3)


def test_a_literal_step_is_the_trainers_step():
    model = without_chance("blind")
    twin, start = copy.deepcopy(model), copy.deepcopy(model.state_dict())
    trainer = train.Trainer(model, tiny.arrays(LENGTHS), model.settings, "cpu")
    trainer.optimiser = torch.optim.SGD(model.parameters(), lr=1)  # Adam would hide the scale
    trainer.step(torch.arange(len(LENGTHS)), max(LENGTHS))
    literal.literal_step(twin, torch.optim.SGD(twin.parameters(), lr=1), tiny.batch(LENGTHS), 2, 12)
    assert_close(model.state_dict(), twin.state_dict())
    assert not torch.equal(start["discriminator.bias"], twin.discriminator.bias)


@pytest.mark.parametrize("seed", range(2))
def test_the_policy_learns_to_drop_the_token_after_a_marker(seed):
    """Word 1 is the marker; the next is 2 or 3, and gives the label away. The rest are noise.

    The common encoder is held still. Left to train, it also works against the discriminator, and
    from most seeds the policy then keeps the telling token.
    """
    random, rows, steps = np.random.default_rng(0), np.arange(1024), 8
    labels, place = rows % 2, random.integers(1, steps, len(rows))
    tokens = random.integers(4, 1 + tiny.WORDS, (len(rows), steps))
    tokens[rows, place - 1], tokens[rows, place] = 1, 2 + labels
    arrays = {"tokens": tokens, "lengths": np.full(len(rows), steps)}
    arrays |= {"labels": labels, "binary": labels.astype(np.float32)}
    changes = {"hidden": 16, "rate": 0.03, "batch_size": 64, "epochs": 12, "keep_target": 7 / 8}
    model = tiny.network(task=tiny.TEXT, seed=seed, beta=0, gamma=0, guard=1, **changes)
    model.common.requires_grad_(False)
    trainer = train.Trainer(model, arrays, model.settings, "cpu")
    list(trainer.epochs(rows))

    kept = trainer.predict(rows, lambda batch: model.features(batch)[2])
    telling = np.arange(steps) == place[:, None]
    assert kept[telling].mean() < 0.05
    assert kept[~telling].mean() > 0.95


def test_adversarial_loss_by_hand():
    """Probabilities of "true" are 3/4 and 1/2. The third row has no side; the last step is cut."""
    logits = torch.tensor([[math.log(3), math.log(3), 9], [0, 9, 9]])
    binary, real = torch.tensor([1.0, 0, -1]), within(torch.tensor([2, 1, 2]), 2)
    expected = -(math.log(3 / 4) + math.log(1 / 4) + math.log(1 / 2)) / 3
    assert losses.adversarial_loss(logits, binary, real).item() == pytest.approx(expected)
    assert losses.adversarial_loss(logits, torch.full((3,), -1.0), real) == 0


def test_policy_objective_by_hand():
    keep = torch.tensor([[0.5, 0.25], [1.0, 0.5]])
    values = torch.tensor([[[1.0, 4], [7, 99]], [[3.0, 8], [-1, 99]]])
    found = losses.policy_objective(keep, values, within(torch.tensor([2, 1]), 2))
    assert found.item() == pytest.approx(((2 - 1) / 2 + (3 + 2)) / 2)


def test_independence_loss_by_hand():
    """Centred and scaled, each row is plus or minus one: the loss is their mean product squared."""
    common = torch.tensor([[8.0], [8], [2], [2]])
    assert losses.independence_loss(common, torch.tensor([[1.0], [0], [1], [0]])) == 0
    assert losses.independence_loss(common, -3 * common).item() == pytest.approx(1)
    three_agree = torch.tensor([[3.0], [-1], [-1], [-1]])
    assert losses.independence_loss(common, three_agree).item() == pytest.approx((2 / 4) ** 2)


def test_difference_loss_by_hand():
    """The first row is KL((1/2, 1/2) || (1/4, 3/4)), in that order; the second is zero."""
    common, private = torch.zeros(2, 2), torch.tensor([[0, math.log(3)], [5, 5]])
    divergence = (math.log(2) + math.log(2 / 3)) / 2
    found = losses.difference_loss(common, private).item()
    assert found == pytest.approx(1 / (divergence / 2 + 0.001), rel=1e-5)
    assert losses.difference_loss(common, common).item() == pytest.approx(1000)


def test_a_scale_lowers_the_floor_of_the_difference_loss():
    """Features of 1 and -1 are as far apart as any can be: their KL is 2 s tanh(s)."""
    common = torch.tensor([[1.0, -1]])
    for scale in (1, 5):
        floor = 1 / (2 * scale * math.tanh(scale) + 0.001)
        assert losses.difference_loss(common, -common, scale).item() == pytest.approx(floor)


def test_task_loss_and_total_by_hand():
    model = tiny.network(alpha=2, beta=3, gamma=0.5)
    with torch.no_grad():
        model.classify[-1].weight.zero_()
        model.classify[-1].bias.copy_(torch.tensor([1 / 2, 1 / 4, 1 / 4]).log())
    part = {name: value.item() for name, value in model.losses(tiny.batch([2, 3, 4])).items()}
    assert part["task"] == pytest.approx(math.log(2 * 4 * 4) / 3)
    eq_22 = part["task"] + 2 * part["adv"] + 3 * part["ind"] + 0.5 * part["diff"]
    assert part["loss"] == pytest.approx(eq_22 + part["policy"])


def test_the_gradient_is_reversed_into_the_encoder_and_not_the_discriminator(monkeypatch):
    model, batch = tiny.opinionated().eval(), tiny.batch(LENGTHS)
    found = tiny.gradients(model.losses(batch)["adv"], model)
    monkeypatch.setattr(losses, "reverse_gradient", lambda features: features)
    plain = tiny.gradients(model.losses(batch)["adv"], model)
    assert {name.split(".")[0] for name in found} == {"inputs", "common", "discriminator"}
    for name, gradient in plain.items():
        assert gradient.any(), name
        assert_close(found[name], gradient if name.startswith("discriminator") else -gradient)


@pytest.mark.parametrize(
    ("changes", "parts", "trained"),
    [
        ({}, "policy adv ind diff", "common discriminator selector"),
        ({"policy": "none"}, "adv ind diff", "common discriminator"),
        ({"alpha": 0}, "ind diff", "common"),
        ({"beta": 0}, "policy adv diff", "common discriminator selector"),
        ({"gamma": 0}, "policy adv ind", "common discriminator selector"),
        ({"alpha": 0, "beta": 0, "gamma": 0}, "", ""),
    ],
)
def test_each_part_can_be_switched_off(changes, parts, trained):
    model, batch = tiny.opinionated(**changes), tiny.batch(LENGTHS)
    found = model.losses(batch)
    assert found.keys() & {"policy", "adv", "ind", "diff"} == set(parts.split())
    reached = {name.split(".")[0] for name in tiny.gradients(found["loss"], model)}
    assert reached == {"inputs", "private", "classify", *trained.split()}
    assert model.features(batch)[2].all() == ("policy" not in parts)


def test_with_every_part_off_ansp_is_a_bilstm_on_the_same_inputs():
    model, batch = tiny.network(alpha=0, beta=0, gamma=0), tiny.batch(LENGTHS)
    assert not model.pretrains
    assert_close(model.losses(batch)["loss"], tiny.network("bilstm-meta").losses(batch)["loss"])


def test_pretraining_reaches_the_discriminator_alone_and_can_be_switched_off():
    model = tiny.network()
    loss = model.pretraining_losses(tiny.batch(LENGTHS))["loss"]
    assert {name.split(".")[0] for name in tiny.gradients(loss, model)} == {"discriminator"}
    assert model.pretrains
    assert not tiny.network(pretrain=False).pretrains


def test_each_epoch_copies_the_policy_into_the_roll_out_policy():
    model = tiny.opinionated(policy="sighted")
    policy = copy.deepcopy(model.selector.policy.state_dict())
    trainer = train.Trainer(model, tiny.arrays(LENGTHS), model.settings, "cpu")
    trainer.epoch(np.arange(len(LENGTHS)), trainer.step)
    assert_close(model.selector.rollout.state_dict(), policy, atol=0, rtol=0)
    assert not torch.equal(model.selector.policy.word, policy["word"])
