"""A plain reading of a channel's results."""

from collections.abc import Iterator

import numpy as np

from ...rivals.models import KIND_NAMES
from .channel import Channel

_UNSTEADY = 10  # decibels of swing beyond which one law for the whole record says little
_LAWS = {
    "k": "K law",
    "lognormal": "log-normal law",
    "inverse-gaussian": "inverse-Gaussian compound law",
    "pareto-noise": "Pareto law with noise",
    "rayleigh-mixture": "Rayleigh mixture",
    "mixture": "Gaussian mixture",
    "stable": "stable law",
}
_STATUSES = {
    "out-of-range": "The estimate lies outside the range where this method works. Do not use it.",
    "not-converged": "The search for the best fit did not converge, so treat the numbers as rough.",
    "clipped": "This method cannot allow for the clipping, so its tail is too light. "
    "The default method can.",
    "rayleigh-limit": "The fit finds no tail heavier than Rayleigh's, the law of Gaussian noise.",
}


def plain_reading(channel: Channel) -> list[str]:
    """Say in a few sentences what was fitted, how far to trust it, and where to set a threshold."""
    parts = _shape, _rivals, _cautions, _threshold
    return [text for part in parts if (text := " ".join(part(channel)))]


def _law(name: str) -> str:
    return _LAWS.get(name, f"{name.title()} law")


def _shape(channel: Channel) -> Iterator[str]:
    fit, model = channel.fit, channel.fit.model
    yield f"The {fit.n:,} samples were taken as {KIND_NAMES[fit.health.kind]}."
    if fit.status != "ok":
        yield _STATUSES.get(fit.status, f"The fit's status is {fit.status!r}.")
    if fit.status in ("out-of-range", "rayleigh-limit"):
        return
    if model.name == "pareto":
        low, high = channel.analysis.intervals["a"]
        words = ["very spiky", "spiky", "moderately spiky"]
        sea = [*words, "close to Rayleigh"][int(np.searchsorted([1, 3, 10], model.a))]
        reach = f"{low:.3g} or more" if np.isinf(high) else f"{low:.3g} to {high:.3g}"
        yield f"The Pareto shape is a = {model.a:.3g} (95 %: {reach}): the clutter is {sea}."
    elif model.name == "mixture" and model.k == 1:
        yield f"The fit is one Gaussian, of standard deviation {model.sigmas[0]:.3g}."
    elif model.name == "mixture":
        ratio = model.sigmas.max() / model.sigmas.min()
        yield f"The mixture has {model.k} components, the widest {ratio:.1f} times the narrowest."
    elif model.name == "stable":
        yield f"The stable law's α is {model.alpha:.2f}; 2 is Gaussian, and less is more impulsive."
    yield (
        "The fitted and measured distributions differ by at most "
        f"{100 * channel.analysis.ks:.2g} percentage points (the K-S distance)."
    )


def _rivals(channel: Channel) -> Iterator[str]:
    ranking, own = channel.ranking, channel.fit.model.name
    if ranking is None:
        yield "The record is too short to compare laws on held-out samples."
        return
    best = ranking.index[0]
    yield f"On held-out samples the {_law(best)} ranks first."
    if own != best and ranking["tied"][own]:
        yield f"The record cannot tell it from the {_law(own)}."
    elif own != best:
        yield f"The {_law(own)} does clearly worse."
    if len(rates := ranking.filter(like="pfa ").columns):
        design, achieved = float(rates[-1].split()[1]), ranking[rates[-1]][own]
        outcome = f"a rate of {achieved:.2g}" if achieved else "no false alarm"
        yield f"Set for a rate of {design:g}, the {_law(own)}'s own threshold gives {outcome}."


def _cautions(channel: Channel) -> Iterator[str]:
    health, course = channel.fit.health, channel.course
    if channel.record.signed and channel.record.values.max() < 0:
        yield "Every sample is negative. If they are decibels, say --kind db."
    if channel.record.censored:
        yield "Some samples are clipped, so the far tail is inferred and not seen."
    if health.padding:
        yield f"{health.padding:,} zeros were left out as padding."
    if health.offset or health.imbalance:
        yield "A receiver fault was removed before fitting; thresholds are for the samples as read."
    if course.swing > _UNSTEADY:
        yield (
            f"The level varies by {course.swing:.0f} dB along the record, which in itself makes a "
            "heavy tail. To describe one regime, choose a --span."
        )
    if course.memory > channel.fit.n / 100:
        yield (
            "The samples stay correlated for so much of the record that the intervals, "
            "which allow for correlation, may still be too narrow."
        )
    elif course.memory:
        yield "The samples are correlated, and the intervals allow for that."


def _threshold(channel: Channel) -> Iterator[str]:
    if not channel.thresholds:
        yield "The record is too short to set a threshold."
        return
    level = min(channel.thresholds, key=lambda level: level.pfa)
    subject = "the magnitude" if level.kind in ("iq", "signed") else "the samples"
    basis = {"tail": "a fit to the tail alone", "quantile": "the record's own quantile"}
    yield (
        f"For a false-alarm rate of {level.pfa:g}, set the threshold on {subject} at "
        f"{level.value:.4g} (95 %: {level.interval[0]:.4g} to {level.interval[1]:.4g}). "
        f"It rests on {basis.get(level.basis, f'the {_law(level.basis)}')}."
    )
    if level.extrapolates:
        yield "This record is too short or too clipped to test that rate."
