"""ANSP's losses, each under the number of its equation."""

import torch
from torch import Tensor
from torch.nn import functional


def reverse_gradient(features: Tensor) -> Tensor:
    """The same values with the gradient reversed: what follows learns, what precedes hides."""
    return 2 * features.detach() - features


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """The mean of the values that count, or zero if none does."""
    return (values * weights).sum() / weights.sum().clamp(min=1)


def adversarial_loss(logits: Tensor, binary: Tensor, real: Tensor | bool = True) -> Tensor:
    """Eq. 10: the discriminator's cross-entropy, on rows that are true (1) or false (0)."""
    binary = binary.expand_as(logits)
    each = functional.binary_cross_entropy_with_logits(
        logits, binary.clamp(min=0), reduction="none"
    )
    return weighted_mean(each, (binary >= 0) & real)


def policy_objective(keep: Tensor, values: Tensor, real: Tensor) -> Tensor:
    """Eq. 12 and 13: the mean over time of the sum over both actions of G(a | s) Q(s, a).

    ``keep`` is G(keep | s), (steps, rows); ``values`` is Q for drop and keep, (2, steps, rows).
    """
    expected = (1 - keep) * values[0] + keep * values[1]
    return ((expected * real).sum(0) / real.sum(0).clamp(min=1)).mean()


def independence_loss(common: Tensor, private: Tensor) -> Tensor:
    """Eq. 19, on centred rows of length one, over the batch size squared."""
    f_s, f_p = (functional.normalize(f - f.mean(0), dim=1) for f in (common, private))
    return (f_s.T @ f_p).float().square().sum() / len(f_s) ** 2


def difference_loss(common: Tensor, private: Tensor, scale: float = 1.0) -> Tensor:
    """Eq. 20 and 21: one over the KL divergence of the two softmaxed feature vectors.

    The features lie between -1 and 1, so ``scale`` sets how far apart they can get.
    """
    log_s, log_p = (scale * common).log_softmax(1), (scale * private).log_softmax(1)
    similarity = (torch.exp(log_s) * (log_s - log_p)).sum(1).mean()
    return 1 / (similarity + 0.001)
