"""The default fit of many columns at once. Those that need special care go one by one."""

from dataclasses import fields
from functools import partial

import numpy as np

from ..fitting.clutter import clutter_record, is_coarse, is_ordinary, plain_steps
from ..fitting.fit import Fit, attempt, fit_record, stack
from ..fitting.law import Array
from ..fitting.likelihood import log_mass
from ..fitting.newton import derivatives, newton_step
from ..fitting.record import Health, Record
from ..fitting.samples import SampleError, Samples, chunks, lift_zeros, to_intensity
from .law import SPIKINESS_BOUNDS, Pareto, from_spikiness, to_spikiness
from .methods import estimate
from .profile import TILE, Maximum, by_likelihood

LONG = 1024  # a stepped column longer than this is quick enough alone


def fit_together(x: Samples, kind: str) -> Fit[Pareto]:
    """Fit records (columns, n) by exact maximum likelihood."""
    columns, n = x.shape
    z, step = np.empty(x.shape), np.zeros(columns)
    together, coarse = np.zeros((2, columns), bool)
    for part in chunks(columns, max(TILE // n, 1)):
        tile = np.ascontiguousarray(x[part])
        together[part] = ordinary = is_ordinary(tile, kind)
        with np.errstate(all="ignore"):
            to_intensity(tile, kind, out=z[part])
        if ordinary.all():
            continue
        if kind != "iq" and n <= LONG:
            step[part][~ordinary] = plain_steps(tile[~ordinary], kind)
            together[part] |= step[part] > 0
        z[part][~together[part]] = np.arange(1, n + 1)  # harmless filler, whose fit is replaced
        lift_zeros(z[part], kind, step[part, None])
        coarse[part] = is_coarse(z[part], kind, step[part])

    law, loglik, converged = by_likelihood(z)
    for part in chunks(int(coarse.sum()), max(TILE // n, 1)):
        rows = np.flatnonzero(coarse)[part]
        cells = Record(np.sort(z[rows]), Health(kind, step[rows, None]), coarse=True)
        start = to_spikiness(Pareto.unchecked(tail=law.tail[rows], power=law.power[rows])).T
        found, loglik[rows], together[rows] = _by_cells(cells, start)
        law.tail[rows], law.power[rows] = found.tail, found.power

    inspect = partial(clutter_record, kind=kind)
    others = {int(i): attempt(x[i], inspect, estimate, "mle") for i in np.flatnonzero(~together)}
    if not together.any():
        return stack(list(others.values()))
    status = np.array(["rayleigh-limit", "ok", "not-converged"], "U16")
    faults = (np.full(columns, field.default) for field in fields(Health)[2:])
    batch = Fit(
        law,
        "mle",
        status[np.where(converged, law.tail > 0, 2)],
        loglik,
        np.full(columns, n),
        Health(kind, step, *faults),
        column=partial(_column, z, kind, step, coarse, others),
    )
    if others:
        rest = stack([*others.values(), batch[int(together.argmax())]])  # one fit sets the types
        for whole, some in ((batch, rest), (batch.model, rest.model), (batch.health, rest.health)):
            for name, value in vars(whole).items():
                if isinstance(value, np.ndarray):
                    value[~together] = getattr(some, name)[:-1]
    return batch


def _by_cells(ordered: Record, theta: Array) -> Maximum:
    """Newton's steps on the likelihood of ADC cells, for sorted rows that start close by."""
    z = ordered.values
    place = (np.diff(z, prepend=z[:, :1]) > 0).cumsum(axis=1)
    width = place.max() + 1
    place += width * np.arange(len(z))[:, None]
    counts = np.bincount(place.ravel(), minlength=len(z) * width).reshape(len(z), 1, width)
    levels = np.repeat(z[:, :1], width, axis=1)
    levels.put(place, z)
    low, high = (end[:, None] for end in ordered.cells(levels, True))

    def cost(rows: Samples, trials: Array) -> Array:
        law = from_spikiness(trials[..., :1], trials[..., 1:])
        return -np.vecdot(log_mass(law.logsf(low[rows]), law.logsf(high[rows])), counts[rows])  # type: ignore[no-any-return]

    loglik, done = np.empty(len(z)), np.zeros(len(z), bool)
    with np.errstate(all="ignore"):
        for _ in range(8):
            rows = np.flatnonzero(~done)
            value, gradient, hessian = derivatives(
                partial(cost, rows), theta[rows], SPIKINESS_BOUNDS
            )
            step, gain = newton_step(
                theta[rows], gradient, np.nan_to_num(hessian), SPIKINESS_BOUNDS
            )
            theta[rows] = np.clip(theta[rows] + step, *SPIKINESS_BOUNDS.T)
            loglik[rows], done[rows] = gain - value, gain < 1e-5
            if done.all():
                break
    done &= theta[:, 0] < SPIKINESS_BOUNDS[0, 1]
    return Maximum(
        from_spikiness(*theta.T), loglik - np.vecdot(counts, np.log(high - low))[:, 0], done
    )


def _column(
    z: Array,
    kind: str,
    step: Array,
    coarse: Samples,
    others: dict[int, Fit[Pareto] | SampleError],
    index: int,
) -> Fit[Pareto] | SampleError:
    """One column's own `Fit`, made on demand: making thousands would cost more than fitting."""
    index = range(len(z))[index]
    record = Record(z[index], Health(kind, float(step[index])), coarse=bool(coarse[index]))
    return others.get(index) or fit_record(record, estimate, "mle")
