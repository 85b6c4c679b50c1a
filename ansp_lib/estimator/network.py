"""The book's ANSP on a user's table."""

import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch

from ansp_lib.core.cache import Arrays
from ansp_lib.core.tasks import Task
from ansp_lib.core.threads import one_thread
from ansp_lib.data.holdout import Sides
from ansp_lib.estimator.inputs import Examples, MetadataEncoder, Rows
from ansp_lib.estimator.recipe import CannotTrainANSP, Recipe
from ansp_lib.features.encode import coverage, encode_labels
from ansp_lib.features.text import tokenise
from ansp_lib.features.words import Vocabulary
from ansp_lib.models.ansp import ANSP
from ansp_lib.models.layers import Inputs
from ansp_lib.spec import Settings
from ansp_lib.train import Batch, Trainer
from ansp_lib.train.devices import choose_device, seeded

#: Besides its training words, a model keeps this many of the vector table's first entries.
COMMON_WORDS = 50_000
#: L_diff swamps the first hundred updates or so, which on a few hundred rows is several epochs.
PATIENT_STEPS = 300
#: So many rows are explained at a time, each with a copy for every word.
EXPLAINED_ROWS = 500


@dataclass(frozen=True)
class NetworkPart:
    """A fitted ANSP. Between calls its weights are on the CPU, so it can be pickled anywhere."""

    network: ANSP
    vocabulary: Vocabulary  #: in the half precision that it is saved in
    encoder: MetadataEncoder
    settings: Settings
    coverage: float  #: the share of the training texts' words that have a vector
    epochs: list[dict[str, float]]

    def margins(self, rows: Rows, device: str) -> np.ndarray:
        """The logits, (rows, classes)."""
        return self._run(self._encode(rows)[1], device, self.network)

    def reasons(self, rows: Rows, classes: np.ndarray, device: str) -> list[dict[str, float]]:
        """How far the margin of each text's class falls when one of its words is blanked out."""
        found: list[dict[str, float]] = []
        for start in range(0, len(classes), EXPLAINED_ROWS):
            some = np.arange(start, min(start + EXPLAINED_ROWS, len(classes)))
            found += self._blank_each_word(self._encode(rows.take(some))[1], classes[some], device)
        return found

    def kept_words(self, rows: Rows, device: str) -> list[list[str]]:
        """The words of each text that Task 1 keeps."""

        def choices(batch: Batch) -> torch.Tensor:
            kept = self.network.features(batch)[2]
            return torch.nn.functional.pad(kept, (0, self.settings.max_words - kept.shape[1]))

        sentences, arrays = self._encode(rows)
        return [
            [word for word, keep in zip(words, kept, strict=False) if keep]
            for words, kept in zip(sentences, self._run(arrays, device, choices), strict=True)
        ]

    def unread(self, rows: Rows) -> str:
        """A note, if most of these texts are read only in part."""
        limit, language = self.settings.max_words, self.encoder.task.language
        sample = rows.texts[:: len(rows.texts) // 2_000 + 1]
        longer = np.mean([len(tokenise(text, language, limit + 1)) > limit for text in sample])
        if longer <= 0.5:
            return ""
        return (
            f"ANSP reads only the first {limit:,} words of a text, and {longer:.0%} of the texts "
            "are longer: --max-words (max_words) sets how many."
        )

    def describe(self) -> tuple[dict[str, Any], Arrays]:
        """What a saved model holds of it."""
        described = self.encoder.describe() | {
            "settings": {k: v for k, v in asdict(self.settings).items() if k != "without"},
            "coverage": self.coverage,
            "epochs": self.epochs,
            "words": self.vocabulary.words,
        }
        weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        return described, weights | {"table": self.vocabulary.table}

    @classmethod
    def restore(cls, saved: dict[str, Any], arrays: Arrays, task: Task) -> "NetworkPart":
        """The inverse of :meth:`describe`."""
        vocabulary, settings = Vocabulary(saved["words"], arrays["table"]), saved["settings"]
        encoder, settings = MetadataEncoder.restore(saved, task), Settings.from_json(settings)
        with seeded(0):
            network = _new_network(vocabulary, encoder, settings)
        network.load_state_dict({k: torch.tensor(a) for k, a in arrays.items() if k != "table"})
        return cls(network, vocabulary, encoder, settings, saved["coverage"], saved["epochs"])

    def _encode(self, rows: Rows) -> tuple[list[list[str]], Arrays]:
        encoder = self.encoder
        sentences = _sentences(rows, encoder.task, self.settings)
        metadata = encoder.metadata.transform(rows.meta, encoder.task, encoder.counts(rows))
        return sentences, self.vocabulary.encode(sentences) | metadata

    def _run(
        self, arrays: Arrays, device: str, read: Callable[[Batch], torch.Tensor]
    ) -> np.ndarray:
        try:
            with one_thread():
                trainer = Trainer(self.network, arrays, self.settings, device)
                return trainer.predict(np.arange(len(arrays["lengths"])), read)
        finally:
            self.network.cpu()

    def _blank_each_word(
        self, arrays: Arrays, classes: np.ndarray, device: str
    ) -> list[dict[str, float]]:
        # Token 0 is blank already, so each row's first copy is the row itself.
        tokens = [np.union1d([0], row) for row in arrays["tokens"]]
        sizes = list(map(len, tokens))
        copies = {name: np.repeat(array, sizes, axis=0) for name, array in arrays.items()}
        copies["tokens"][copies["tokens"] == np.concatenate(tokens)[:, None]] = 0
        logits = self._run(copies, device, self.network)
        margins = logits[np.arange(len(logits)), np.repeat(classes, sizes)] - logits.mean(1)
        words = self.vocabulary.words
        return [
            {words[t - 1]: float(own[0] - m) for t, m in zip(row[1:], own[1:], strict=True)}
            for row, own in zip(tokens, np.split(margins, np.cumsum(sizes)[:-1]), strict=True)
        ]


def fit(examples: Examples, folds: list[Sides], recipe: Recipe) -> tuple[NetworkPart, np.ndarray]:
    """The first fold's network, at its best epoch. Also every fold's held-out logits."""
    device, task, seed = choose_device(recipe.device), examples.task, recipe.seed
    settings = _suited(recipe, len(folds[0][0]))
    sentences = _sentences(examples.rows, task, settings)
    vocabulary = Vocabulary.fit(sentences, task.language, settings, folds[0][0], COMMON_WORDS)
    vocabulary = Vocabulary(vocabulary.words, vocabulary.table.astype(np.float16))
    words = vocabulary.encode(sentences) | encode_labels(examples.labels, task)
    if not words["tokens"].any():
        raise CannotTrainANSP("No word of the texts has a vector: check the column and language.")

    def report(epoch: dict[str, float]) -> None:
        if recipe.verbose:
            fold = f"Fold {len(parts) + 1} of {len(folds)}. " if len(folds) > 1 else ""
            line = "Epoch {epoch}: validation accuracy {valid_accuracy:.3f}, {seconds:.1f} s"
            print(fold + line.format(**epoch), file=sys.stderr)

    parts, held_out = list[NetworkPart](), []
    for train, valid in folds:
        encoder, counts = MetadataEncoder.fit(examples, train, seed)
        arrays = words | encoder.metadata.transform(examples.rows.meta, task, counts)
        with one_thread(), seeded(seed, device):
            network = _new_network(vocabulary, encoder, settings)
            trainer = Trainer(network, arrays, settings, device, seed)
            epochs = trainer.fit(train, valid, report)
            held_out.append(trainer.predict(valid, network))
        network.zero_grad()
        network.cpu()
        parts.append(NetworkPart(network, vocabulary, encoder, settings, coverage(words), epochs))
    return parts[0], np.vstack(held_out)


def _suited(recipe: Recipe, rows: int) -> Settings:
    """A small table gets smaller batches, and more patience."""
    size = recipe.batch_size or int(np.clip(rows // 20, 8, 64))
    patience = recipe.settings.patience
    patience = patience and max(patience, int(PATIENT_STEPS * size / rows))
    return replace(recipe.settings, batch_size=size, patience=patience)


def _sentences(rows: Rows, task: Task, settings: Settings) -> list[list[str]]:
    sentences = (tokenise(text, task.language, settings.max_words) for text in rows.texts)
    return [list(map(sys.intern, words)) for words in sentences]


def _new_network(vocabulary: Vocabulary, encoder: MetadataEncoder, settings: Settings) -> ANSP:
    table = vocabulary.table.astype(np.float32)
    return ANSP(Inputs(table, encoder.task, encoder.metadata.rows, settings), settings)
