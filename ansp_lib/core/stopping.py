"""The rule that stops training early."""

from collections.abc import Sequence


def epochs_since_best(accuracies: Sequence[float]) -> int:
    """How long a validation curve has gone without a gain. Patience is the most that it may."""
    return len(accuracies) - 1 - accuracies.index(max(accuracies))
