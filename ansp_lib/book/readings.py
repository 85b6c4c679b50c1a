"""The readings of the ANSP paper that several pages share, as specifications."""

from collections.abc import Iterable

from ansp_lib.lab import Lab
from ansp_lib.results import as_published
from ansp_lib.spec import Spec

#: The better rate on validation for the unscaled reading, on LIAR and on CED alike.
UNSCALED_RATES = {"paper": 0.003, "clean": 0.01}


def for_sweeps(lab: Lab, cases: Iterable[tuple[str, str]]) -> list[Spec]:
    """ANSP as validation tuned it for each data set and protocol, stopping early."""
    return lab.stop_early(lab.tune([as_published(*case) for case in cases]))


def papers_settings(lab: Lab, tuned: Spec) -> Spec:
    """The paper's Table 3. It gives no width and no KL scale, so those are the tuned ones."""
    own = {"hidden": tuned.settings.hidden, "kl_scale": tuned.settings.kl_scale}
    spec = as_published(tuned.dataset, tuned.protocol).but(variant="table3", **own)
    return lab.stop_early([spec])[0]


def released(lab: Lab) -> Spec:
    """The authors' code on LIAR, at its own learning rate or a lower one as validation prefers."""
    spec = as_published("liar", "paper").but(design="released", variant="released", policy="none")
    spec = spec.but(alpha=0.05, beta=0.01, gamma=0, without=("history",))
    rates = tuple(spec.but(rate=rate).settings for rate in (0.01, 0.001))
    return lab.stop_early([spec.but(candidates=rates)])[0]


def unscaled(lab: Lab, dataset: str, protocol: str) -> Spec:
    """A narrow ANSP with the paper's loss weights, no scale in the KL loss, and little patience."""
    spec = as_published(dataset, protocol).but(kl_scale=1, patience=3)
    if dataset == "twitter16":  # each fold chooses its rate
        rates = (spec.but(hidden=32, rate=rate).settings for rate in UNSCALED_RATES.values())
        return lab.custom.apply(spec.but(candidates=tuple(rates)))
    return lab.custom.apply(spec.but(hidden=32, rate=UNSCALED_RATES[protocol]))


def untuned(lab: Lab, dataset: str, protocol: str, model: str) -> Spec:
    """A narrow network where the paper has no experiment, with its settings for the nearest."""
    nearest = as_published("weibo" if dataset == "weibo" else "twitter16", protocol, model)
    return lab.stop_early([nearest.but(dataset=dataset, hidden=32)])[0]
