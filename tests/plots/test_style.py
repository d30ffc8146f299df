import pytest

from seaclutter.plots.style import LOOKS


@pytest.mark.parametrize(
    "together",
    [
        "moments fractional-moments zlogz fractional-zlogz score mle histogram",
        "exact pso hpso",
        "gaussian stable stable-log-moments mixture",
        "pareto rayleigh k weibull lognormal",
    ],
)
def test_methods_that_share_a_figure_differ_in_colour_marker_and_dash(together):
    looks = [LOOKS[method] for method in together.split()]
    for feature in zip(*looks, strict=True):
        assert len(set(feature)) == len(looks)
