import pytest

from seaclutter.plots.style import LOOKS, looks


@pytest.mark.parametrize(
    "together",
    [
        "moments fractional-moments zlogz fractional-zlogz score mle histogram",
        "exact pso hpso hpso-full pso-crossover pso-inertia",
        "gaussian stable stable-log-moments mixture",
        "pareto rayleigh k weibull lognormal",
    ],
)
def test_methods_that_share_a_figure_differ_in_colour_marker_and_dash(together):
    shared = [LOOKS[method] for method in together.split()]
    for feature in zip(*shared, strict=True):
        assert len(set(feature)) == len(shared)


def test_many_methods_of_ones_own_all_differ_and_take_no_colour_of_the_table():
    own = looks(f"Method {i}" for i in range(60)).values()
    assert len({(look["color"], look["marker"], look["linestyle"]) for look in own}) == 60
    assert not {look["color"] for look in own} & {look.color for look in LOOKS.values()}
