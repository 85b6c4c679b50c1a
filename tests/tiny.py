"""Networks and batches small enough to check by brute force."""

import numpy as np
import torch

from ansp_lib.core.tasks import Task
from ansp_lib.models.layers import Inputs
from ansp_lib.models.neural import NETWORKS, TEXT_ONLY
from ansp_lib.spec import Settings

WORDS, CATEGORIES, SIZE = 12, 7, 20
#: The third label is on neither side of Task 1.
TEXT = Task(("false", "true", "unverified"), true=("true",), false=("false",))
MIXED = Task(TEXT.labels, TEXT.true, TEXT.false, categories=("topic", "party"), numbers=("likes",))


def settings(**changes):
    """Narrow, and without dropout."""
    return Settings(**{"dimensions": SIZE, "hidden": 6, "keep": 1.0, "batch_size": 8} | changes)


def network(name="ansp", task=MIXED, seed=0, **changes):
    torch.manual_seed(seed)
    table = torch.randn(1 + WORDS, SIZE).numpy()
    table[0] = 0
    chosen = settings(**changes)
    tuned = range(1, WORDS // 2) if chosen.tune_vectors else ()
    inputs = Inputs(table, TEXT if name in TEXT_ONLY else task, CATEGORIES, chosen, tuned)
    return NETWORKS[name](inputs, chosen)


def arrays(lengths, seed=0):
    """Random rows of these lengths, with the three labels in turn."""
    random, lengths = np.random.default_rng(seed), np.array(lengths)
    rows, steps = len(lengths), lengths.max()
    tokens = random.integers(1, 1 + WORDS, (rows, steps)) * (np.arange(steps) < lengths[:, None])
    categories = random.integers(1, CATEGORIES, (rows, 2, 2))
    categories[::2, :, 1] = 0
    labels = np.arange(rows) % 3
    return {
        "tokens": tokens.astype(np.int32),
        "lengths": lengths,
        "categories": categories.astype(np.int32),
        "numbers": random.normal(size=(rows, 1)).astype(np.float32),
        "labels": labels,
        "binary": np.array([0, 1, -1], np.float32)[labels],
    }


def batch(lengths, seed=0):
    return {name: torch.tensor(array) for name, array in arrays(lengths, seed).items()}


def opinionated(task=MIXED, seed=0, **changes):
    """An ANSP whose choices matter: the discriminator and the two policies are sharp and unlike."""
    model = network("ansp", task, seed, **changes)
    with torch.no_grad():
        for name, weight in model.selector.named_parameters():
            weight.normal_(0, 0.2 if name.endswith(("word", "bias")) else 2)
        for weight in (model.discriminator.onward, model.discriminator.backward):
            weight.normal_(0, 2)
    return model


def gradients(loss, model):
    """The gradient of each weight that the loss depends on, by name."""
    weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
    found = torch.autograd.grad(loss, list(weights.values()), retain_graph=True, allow_unused=True)
    return {name: g for name, g in zip(weights, found, strict=True) if g is not None and g.any()}
