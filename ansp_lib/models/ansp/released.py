"""The design of the code that ANSP's authors released, written from our description of it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ansp_lib.models.ansp import losses
from ansp_lib.models.baselines.networks import classifier
from ansp_lib.models.layers import Convolutions, Inputs
from ansp_lib.spec import Settings
from ansp_lib.train import Batch, Network

WIDTHS = (3, 4, 5)


class Released(Network):
    """A common and a private CNN, and a classifier that reads both. It has no KL loss or policy."""

    def __init__(self, inputs: Inputs, settings: Settings):
        super().__init__()
        self.inputs, self.settings = inputs, settings
        # Both encoders in one: of each width's filters, half are common and half private.
        self.encoders = Convolutions(inputs.size, 2 * settings.hidden, WIDTHS)
        self.classify = classifier(self.encoders.size, inputs)
        self.discriminator = nn.Linear(self.encoders.size // 2, 1)

    def features(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """F_s and F_p, each (rows, 3 hidden)."""
        both = self.encoders(*self.inputs(batch)).float().unflatten(1, (len(WIDTHS), 2, -1))
        return both[:, :, 0].flatten(1), both[:, :, 1].flatten(1)

    def forward(self, batch: Batch) -> Tensor:
        return self.classify(torch.cat(self.features(batch), 1))

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """The task's loss, the adversary's on all the words, and the orthogonality loss."""
        f_s, f_p = self.features(batch)
        logits = self.classify(torch.cat([f_s, f_p], 1))
        task = functional.cross_entropy(logits, batch["labels"])
        judged = self.discriminator(losses.reverse_gradient(f_s))[:, 0].float()
        adv = losses.adversarial_loss(judged, batch["binary"])
        # The code takes the mean square, where our eq. 19 divides by the batch size squared.
        ind = losses.independence_loss(f_s, f_p) * (len(f_s) / f_s.shape[1]) ** 2
        loss = task + self.settings.alpha * adv + self.settings.beta * ind
        parts = {"loss": loss, "task": task, "adv": adv, "ind": ind}
        return parts | {"train_accuracy": self.accuracy(logits, batch)}
