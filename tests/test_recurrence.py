"""The shared pass and its written-out gradients, against ``nn.LSTM`` under autograd."""

import pytest
import tiny
import torch
from torch.testing import assert_close

from ansp_lib.models.ansp.recurrence import Pass
from ansp_lib.models.layers import METADATA_SIZE, BiLSTM, Inputs, within
from ansp_lib.models.neural import NETWORKS
from benchmarks import literal

FEATURES = 5


@pytest.mark.parametrize("lengths", [[1], [1, 1], [4], [5, 1, 3, 2, 7, 7]], ids=str)
@pytest.mark.parametrize(("count", "hidden", "learned"), [(1, 1, 5), (2, 3, 5), (2, 4, 2)])
def test_values_and_gradients_equal_autograds(lengths, count, hidden, learned):
    torch.manual_seed(sum(lengths))
    encoders = torch.nn.ModuleList(BiLSTM(FEATURES, hidden) for _ in range(count)).double()
    lengths, steps = torch.tensor(lengths), max(lengths) + count - 1
    tokens = torch.randn(steps, len(lengths), FEATURES, dtype=torch.double, requires_grad=True)
    x = tokens * within(lengths, steps)[..., None]
    kept = torch.rand(steps, len(lengths)).round().double()

    finals, onward = Pass(list(encoders), x, lengths, learned).finish(kept)
    found = finals.flatten(0, 1).T, onward.permute(1, 2, 0)
    read = [x * kept[..., None], x]
    each = [encoder(read[k], lengths) for k, encoder in enumerate(encoders)]
    expected = torch.cat(each, 1), encoders[0].onward(read[0])[0]
    assert_close(found, expected)

    leaves, seeds = [tokens, *encoders.parameters()], [torch.randn_like(part) for part in expected]
    ours = torch.autograd.grad(found, leaves, seeds, retain_graph=True)
    theirs = torch.autograd.grad(expected, leaves, seeds)
    theirs[0][..., learned:] = 0
    assert_close(ours, theirs)


def test_word_vectors_that_need_a_gradient_get_all_of_it():
    table = torch.randn(1 + tiny.WORDS, METADATA_SIZE + 4)
    table[0] = 0
    parts = table.numpy(), tiny.MIXED, tiny.CATEGORIES, tiny.settings()
    assert Inputs(*parts).learned == METADATA_SIZE
    inputs = Inputs(*parts, tuned=range(1, len(table)))
    model, batch = NETWORKS["ansp"](inputs, tiny.settings()).eval(), tiny.batch([3, 1, 4])
    (found,) = torch.autograd.grad(model.losses(batch)["diff"], inputs.offsets)
    loss = literal.literal_losses(model, batch, 1, padded=0)["diff"]
    (expected,) = torch.autograd.grad(loss, inputs.offsets)
    assert expected[1:, METADATA_SIZE:].any()
    assert_close(found[1:], expected[1:], atol=1e-4, rtol=1e-3)
