"""The stable density and survival function against high-precision values. Target: 1e-7, relative.

The reference inverts the characteristic function, which shares nothing with the library's method.
"""

import sys

import mpmath as mp
import numpy as np

from seaclutter import Stable
from seaclutter.stable.standard import drift

TARGET, SMALLEST = 1e-7, 1e-12


@mp.workdps(35)
def reference(x, alpha, beta):
    """Density and survival of the standard S1 law, along a ray on which the integrand decays."""
    x, alpha, beta = mp.mpf(x), mp.mpf(alpha), mp.mpf(beta)
    skew = 0 if alpha == 1 else beta * mp.tan(mp.pi * alpha / 2)
    if alpha <= 0.8:
        angle = mp.sign(x) * mp.pi / 4 * min(1, (1 - alpha) / alpha)
    else:
        angle = mp.sign(x - skew) * mp.pi / 5 if abs(x - skew) > 14 else mp.mpf(0)
    ray = mp.expj(-angle)
    known = {}

    def integrand(r):
        if r not in known:
            t = r * ray
            shape = (
                t + 2j / mp.pi * beta * t * mp.log(t) if alpha == 1 else t**alpha * (1 - 1j * skew)
            )
            known[r] = mp.exp(-1j * t * x - shape)
        return known[r]

    end = mp.mpf(1e-6)
    while abs(integrand(end)) > 1e-26:
        end *= 1.2
    cuts = [0, end / 1000, end / 100, *mp.linspace(end / 20, end, 12)]
    with mp.workdps(24 + int(mp.log10(1 + abs(skew)))):
        density = mp.quad(lambda r: (ray * integrand(r)).real, cuts) / mp.pi
        # r = u² removes the singularity at 0, which would cost digits when alpha is near 1/2.
        sine = mp.quad(lambda u: 2 * integrand(u * u).imag / u, [0, mp.sqrt(cuts[1])])
        sine += mp.quad(lambda r: integrand(r).imag / r, cuts[1:])
        survival = 0.5 + (sine - angle) / mp.pi
    return float(density), float(survival)


def errors(alpha, beta, x):
    """Relative errors at x, alone and among many points, where the values exceed 1e-12."""
    law = Stable(alpha, beta)
    crowd = np.append(np.sinh(np.linspace(-14, 14, 3000)) + drift(alpha, beta), x)
    return [
        max(abs(function(x) / exact - 1), abs(function(crowd)[-1] / exact - 1))
        for function, exact in zip((law.pdf, law.sf), reference(x, alpha, beta), strict=True)
        if exact > SMALLEST
    ]


def cases(count, rng):
    """Random (alpha, beta, x), crowded towards alpha = 1 and 2, beta = ±1 and the light tails."""
    while count:
        sign = rng.choice([-1, 1])
        near_one, near_two = 1 + sign * 10 ** rng.uniform(-9, -1), 2 - 10 ** rng.uniform(-9, -1)
        alpha = rng.choice([*rng.uniform(0.5, 2, 3), near_one, near_one, near_two, 0.5, 1])
        beta = rng.choice([-1, 1]) * rng.choice(
            [rng.random(), 0, 1, 1 - 10 ** rng.uniform(-12, -1)]
        )
        centre = drift(alpha, beta)
        x = rng.choice(
            [
                centre + rng.uniform(-11, 11),
                centre - np.sign(beta) * rng.uniform(1, 4),
                centre + np.sinh(rng.uniform(-14.5, 14.5)),
                rng.choice([-1, 1]) * 10 ** rng.uniform(-6, 6),
            ]
        )
        if abs(x) <= 1e6:
            count -= 1
            yield float(alpha), float(beta), float(x)


if __name__ == "__main__":
    found = [(e, *case) for case in cases(1000, np.random.default_rng(0)) for e in errors(*case)]
    worst, alpha, beta, x = max(found)
    print(f"{len(found)} values; median error {np.median([row[0] for row in found]):.1e}")
    print(f"worst {worst:.1e} at alpha = {alpha!r}, beta = {beta!r}, x = {x!r}")
    sys.exit(not worst < TARGET)
