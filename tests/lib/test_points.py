"""Weighted points give the sums of the samples that they stand for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaclutter.pareto.law import Pareto
from seaclutter.points import by_rank, condensed


@given(n=st.integers(4, 3000), seed=st.integers(0, 10**6), tied=st.booleans())
def test_each_row_keeps_the_first_moments_of_ln_z(n, seed, tied):
    z = Pareto([[0.1], [2.5], [50]], 1).rvs((3, n), seed) ** 2
    z = np.ceil(20 * z) if tied else z
    points, shares = condensed(z, 32)
    assert points.shape[-1] <= 32 and (shares >= 0).all()
    for r in range(4):
        exact = np.mean(np.log(z) ** r, axis=-1)
        assert np.vecdot(np.log(points) ** r, shares) == pytest.approx(exact, rel=1e-7, abs=1e-9)


@given(ranks=st.lists(st.integers(0, 200), min_size=4, max_size=4), seed=st.integers(0, 10**6))
def test_only_the_samples_between_two_ranks_count(ranks, seed):
    ordered = np.sort(Pareto(2.5, 1).rvs((2, 200), seed) ** 2)
    start, stop = np.sort(np.reshape(ranks, (2, 2)), axis=0)
    points, counts = by_rank(ordered, 16, start, stop)
    for row, (first, last) in enumerate(zip(start, stop, strict=True)):
        assert counts[row].sum() == pytest.approx(last - first)
        exact = np.log(ordered[row, first:last]).sum()
        assert counts[row] @ np.log(points[row]) == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_a_record_of_several_pieces_gives_the_likelihood_of_its_samples(dtype):
    z = Pareto(2.5, 0.3).rvs(300_001, 0) ** 2
    z[::1000] *= 1e4
    points, shares = condensed(z, 512, dtype)
    assert shares @ np.log1p(0.3 * points) == pytest.approx(np.log1p(0.3 * z).mean(), rel=1e-7)
