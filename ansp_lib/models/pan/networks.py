"""The paper's two networks (sections 2.1 and 2.2). Neither can see the order of the tweets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from ansp_lib.core.cache import Arrays
from ansp_lib.core.errors import InputError
from ansp_lib.features.words import Sentences, Vocabulary
from ansp_lib.models.layers import Convolutions, pick
from ansp_lib.models.pan.learner import Learner
from ansp_lib.models.pan.words import Tweets
from ansp_lib.spec import Settings
from ansp_lib.train import Batch, Network, Trainer
from ansp_lib.train.devices import seeded

#: The RNN pads every author to the most tweets that any has, so this bounds its memory.
MOST_TWEETS = 3200


class AuthorNetwork(Network):
    """Frozen word vectors, and dropout."""

    table: Tensor

    def __init__(self, table: np.ndarray, settings: Settings):
        super().__init__()
        self.register_buffer("table", torch.tensor(table, dtype=torch.float32), persistent=False)
        self.dropout = nn.Dropout(1 - settings.keep)


def gru_steps(xs: list[Tensor], w: Tensor, u: Tensor, b: Tensor, c: Tensor) -> Iterator[Tensor]:
    """The states of one layer of ``nn.GRU``, for inputs (features, tweets), longest tweets first.

    With tweets as columns each gate is one block of memory, which a CPU works through faster.
    """
    hidden, b, c = u.shape[1], b[:, None], c[:, None]
    h = xs[0].new_zeros(hidden, xs[0].shape[1])
    for x in xs:
        h = h[:, : x.shape[1]]
        gates_x, new_x = torch.addmm(b, w, x).split(2 * hidden)
        gates_h, new_h = torch.addmm(c, u, h).split(2 * hidden)
        reset, update = (gates_x + gates_h).sigmoid_().chunk(2)
        new = torch.addcmul(new_x, reset, new_h).tanh_()
        yield (h := torch.addcmul(new, update, h - new))


class TweetRNN(AuthorNetwork):
    """Figure 1: a GRU reads each tweet, and a weighting layer sums the author's tweets."""

    def __init__(self, table: np.ndarray, settings: Settings):
        super().__init__(table, settings)
        self.gru = nn.GRU(table.shape[1], settings.hidden, settings.layers)
        self.weighting = nn.Linear(settings.hidden, 1)
        self.classifier = nn.Linear(settings.hidden, 2)

    def padded_states(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        """Each tweet's last state, (tweets, hidden), in the fixed shapes that CUDA graphs need."""
        states = self.gru(functional.embedding(tokens.T, self.table))[0]
        return pick(states, (sizes - 1).clamp(min=0))

    def packed_states(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        """The same with no work on padding, in float32, in which a small GRU is faster on a CPU."""
        real = sizes > 0
        packed = pack_padded_sequence(tokens[real].T, sizes[real], enforce_sorted=False)
        steps = packed.data.split(packed.batch_sizes.tolist())
        states = [self.table.index_select(0, words).T for words in steps]
        with torch.autocast("cpu", enabled=False):
            for weights in self.gru.all_weights:
                states = list(gru_steps(states, *weights))
        going_on = [*map(len, steps[1:]), 0]
        ended = [h[:, count:] for h, count in zip(states, going_on, strict=True)]
        last = torch.cat(ended[::-1], 1).T[packed.unsorted_indices]
        return last.new_zeros(len(sizes), last.shape[1]).index_put((real,), last)

    def forward(self, batch: Batch) -> Tensor:
        """Eq. 1."""
        tokens = batch["tokens"]  # (authors, tweets, words)
        sizes = batch["sizes"]  # (authors, tweets)
        states = self.packed_states if tokens.is_cpu else self.padded_states
        h = states(tokens.flatten(0, 1), sizes.flatten()).unflatten(0, sizes.shape)
        w = self.weighting(h).sigmoid()
        w_hat = w.masked_fill(sizes[..., None] == 0, -torch.inf).softmax(1)
        return self.classifier((w_hat * self.dropout(h)).sum(1))


class WordCNN(AuthorNetwork):
    """Figure 2: filters over the vectors of the author's k most frequent words."""

    def __init__(self, table: np.ndarray, settings: Settings):
        super().__init__(table, settings)
        self.filters = Convolutions(table.shape[1], settings.hidden, widths=(1, 3))
        self.classifier = nn.Sequential(
            nn.Linear(self.filters.size, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, 2)
        )

    def forward(self, batch: Batch) -> Tensor:
        """Eq. 2."""
        m = functional.embedding(batch["tokens"][:, 0].T, self.table)  # (k, authors, d)
        u = self.filters(m, batch["sizes"][:, 0])
        return self.classifier(self.dropout(u))


def most_frequent(tweets: Sentences, k: int) -> list[str]:
    """An author's k most frequent words. Ties go alphabetically, so tweet order cannot matter."""
    return [word for word, _ in Counter(sorted(chain(*tweets))).most_common(k)]


def as_arrays(authors: Sequence[Sentences], vocabulary: Vocabulary) -> Arrays:
    """``tokens``, (authors, texts, words); ``sizes``, (authors, texts), 0 at padding; ``table``."""
    authors = [texts or [[]] for texts in authors]
    counts = np.array([len(texts) for texts in authors])
    if counts.max() > MOST_TWEETS:
        raise InputError(
            f"An author has {counts.max():,} tweets, and the RNN reads at most {MOST_TWEETS:,}: "
            "keep fewer, or choose another model."
        )
    real = np.arange(counts.max()) < counts[:, None]
    flat = vocabulary.encode(list(chain.from_iterable(authors)))
    tokens = np.zeros((*real.shape, flat["tokens"].shape[1]), np.int32)
    sizes = np.zeros(real.shape, np.int64)
    tokens[real], sizes[real] = flat["tokens"], flat["lengths"]
    return {"tokens": tokens, "sizes": sizes, "table": vocabulary.table}


class NetworkLearner(Learner):
    """A network, and the trainer that holds its authors."""

    is_network = True
    network: ClassVar[type[AuthorNetwork]]
    _trainer: Trainer | None = None

    def new_trainer(self, **labels: np.ndarray) -> Trainer:
        """A new network in a trainer. Only training needs ``labels``."""
        arrays = self.features | labels
        network = self.network(arrays.pop("table"), self.settings)
        return Trainer(network, arrays, self.settings, self.device, self.seed)

    def train(self, labels: np.ndarray, rows: np.ndarray) -> Iterator[dict[str, float]]:
        """Train for ``settings.epochs``."""
        with seeded(self.seed, self.device):
            self._trainer = self.new_trainer(labels=labels)
            for figures in self._trainer.epochs(rows):
                weights = self._trainer.model.state_dict().items()
                self.parts = {"network": {name: w.cpu().numpy() for name, w in weights}}
                yield figures

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """The probability of label 1."""
        if self._trainer is None:
            with seeded(self.seed, self.device):
                self._trainer = self.new_trainer()
            weights = {name: torch.tensor(w) for name, w in self.parts["network"].items()}
            self._trainer.model.load_state_dict(weights)
        return self._trainer.predict(rows)[:, 1]


class RNN(NetworkLearner):
    """:class:`TweetRNN`."""

    network = TweetRNN

    @staticmethod
    def read(tweets: Tweets, vocabulary: Vocabulary, settings: Settings) -> Arrays:
        """An author's texts are the tweets, each cut to ``max_words``."""
        k = settings.max_words
        return as_arrays([[words[:k] for words in own] for own in tweets.words()], vocabulary)


class CNN(NetworkLearner):
    """:class:`WordCNN`."""

    network = WordCNN

    @staticmethod
    def read(tweets: Tweets, vocabulary: Vocabulary, settings: Settings) -> Arrays:
        """An author's one text is the ``max_words`` most frequent words."""
        k = settings.max_words
        return as_arrays([[most_frequent(own, k)] for own in tweets.words()], vocabulary)
