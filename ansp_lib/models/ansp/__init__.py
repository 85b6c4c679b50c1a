"""ANSP: a private BiLSTM that classifies, pushed away from a common, adversarial one."""

import torch
from torch import Tensor
from torch.nn import functional

from ansp_lib.models.ansp import losses
from ansp_lib.models.ansp.recurrence import Pass
from ansp_lib.models.ansp.selector import Reading, Score, Selector, backward_halves
from ansp_lib.models.baselines.networks import classifier
from ansp_lib.models.layers import BiLSTM, Inputs, within
from ansp_lib.spec import Settings
from ansp_lib.train import Batch, Network


class ANSP(Network):
    """The whole model. A zero ``alpha``, ``beta`` or ``gamma`` leaves that part out."""

    def __init__(self, inputs: Inputs, settings: Settings):
        super().__init__()
        self.inputs, self.settings, hidden = inputs, settings, settings.hidden
        self.private = BiLSTM(inputs.size, hidden)
        self.classify = classifier((4 if settings.cooperative else 2) * hidden, inputs)
        self.common = BiLSTM(inputs.size, hidden)
        self.discriminator = Score(hidden)
        sighted = settings.policy == "sighted" or settings.cooperative
        self.selector = Selector(inputs.size, hidden, sighted)
        self.selects = settings.alpha > 0 and settings.policy != "none"
        self.pretrains = settings.alpha > 0 and settings.pretrain

    def start_epoch(self) -> None:
        self.selector.refresh()

    def read(self, batch: Batch, *others: BiLSTM, select: bool) -> Reading:
        """Run the common BiLSTM on the tokens that the policy keeps, and any other on them all."""
        x, lengths = self.inputs(batch)
        encoders = Pass([self.common, *others], x, lengths, self.inputs.learned)
        halves = backward_halves(encoders)
        kept = self.selector.walk(encoders, x, halves) if select else x.new_ones(x.shape[:2])
        finals, onward = encoders.finish(kept)
        features = finals.flatten(0, 1).T.contiguous().float().split(2 * self.settings.hidden, 1)
        states = onward, torch.lerp(*halves, kept)
        return Reading(x, lengths, encoders, kept, states, halves, features)

    def features(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """F_s (eq. 6) and F_p (eq. 16), each (rows, 2 hidden), and the choices, (rows, steps)."""
        reading = self.read(batch, self.private, select=self.selects)
        f_s, f_p = reading.features
        return f_s, f_p, reading.kept.T > 0

    def keep_probabilities(self, batch: Batch) -> Tensor:
        """G(keep | s) of each token along the path that the policy takes, (rows, steps)."""
        return self.selector.policy(self.read(batch, select=True)).T

    def forward(self, batch: Batch) -> Tensor:
        """Eq. 15 to 17. As published, a prediction reads the private features alone."""
        if self.settings.cooperative:
            return self.classify(torch.cat(self.features(batch)[:2], 1))
        return self.classify(self.private(*self.inputs(batch)))

    def adversary(self, reading: Reading, binary: Tensor) -> Tensor:
        """Eq. 10 on every prefix and on F_s. The discriminator descends it; the encoder climbs."""
        states = (*reading.states, *reading.features[0].T.chunk(2))
        if not self.settings.cooperative:
            states = tuple(map(losses.reverse_gradient, states))
        real = within(reading.lengths, len(reading.x))
        prefixes = losses.adversarial_loss(self.discriminator(*states[:2]), binary, real)
        return (prefixes + losses.adversarial_loss(self.discriminator(*states[2:]), binary)) / 2

    def pretraining_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Algorithm 1, line 3: the discriminator alone, on whole sequences."""
        with torch.no_grad():
            reading = self.read(batch, select=False)
        return {"loss": self.adversary(reading, batch["binary"])}

    def policy_losses(self, reading: Reading, binary: Tensor) -> dict[str, Tensor]:
        """Eq. 13, as a loss for the policy alone, and the guard against dropping everything."""
        settings, real = self.settings, within(reading.lengths, len(reading.x))
        values = self.selector.action_values(reading, self.discriminator, binary)
        keep = self.selector.policy(reading)
        objective = losses.policy_objective(keep, values, real & (binary >= 0))
        keep_rate = losses.weighted_mean(keep, real)
        guard = settings.guard * (keep_rate - settings.keep_target).square()
        sign = 1 if settings.cooperative else -1
        return {"policy": sign * objective + guard, "keep_rate": keep_rate}

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Eq. 22 and the policy's loss, as ``loss``, with each of the parts."""
        settings = self.settings
        if not (settings.alpha or settings.beta or settings.gamma or settings.cooperative):
            return super().losses(batch)
        reading = self.read(batch, self.private, select=self.selects)
        f_s, f_p = reading.features
        parts = self.policy_losses(reading, batch["binary"]) if self.selects else {}
        if settings.alpha:
            parts["adv"] = self.adversary(reading, batch["binary"])
        if settings.beta:
            parts["ind"] = losses.independence_loss(f_s, f_p)
        if settings.gamma:
            parts["diff"] = losses.difference_loss(f_s, f_p, settings.kl_scale)
        logits = self.classify(torch.cat([f_s, f_p], 1) if settings.cooperative else f_p)
        parts["task"] = functional.cross_entropy(logits, batch["labels"])
        weights = {"adv": settings.alpha, "ind": settings.beta, "diff": settings.gamma, "policy": 1}
        loss = parts["task"] + sum(w * parts[name] for name, w in weights.items() if name in parts)
        return parts | {"loss": loss, "train_accuracy": self.accuracy(logits, batch)}
