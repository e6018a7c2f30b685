import pytest
from matplotlib.colors import to_hex

import ganeval_numba as ge
from ganeval_numba.plots import architecture_plot


def test_each_edge_joins_its_own_units_in_the_colour_of_its_sign():
    gan = ge.GAN.untrained(2, ge.GANConfig(generator_hidden=(3,), discriminator_hidden=(50,)))
    gan.generator.weights[0][:] = 1
    gan.generator.weights[0][2, 0] = -5  # from the top input to the bottom hidden unit
    figure = architecture_plot(gan)

    panels = {axes.get_title(): axes for axes in figure.axes}
    edges = panels["Generator $G(z)$"].collections[0]
    (legend,) = figure.legends
    key = zip(legend.get_lines(), legend.get_texts(), strict=True)
    meaning = {to_hex(line.get_color()): text.get_text() for line, text in key}
    signs = [meaning[to_hex(colour)] for colour in edges.get_colors()]
    assert sorted(signs) == ["negative weight"] + ["positive weight"] * 5
    odd = signs.index("negative weight")
    assert edges.get_segments()[odd].tolist() == [[0, 0.25], [1, -0.5]]
    assert edges.get_linewidths()[odd] == max(edges.get_linewidths())
    captions = [text.get_text() for text in panels["Discriminator $D(x)$"].texts]
    assert "50 units\n(40 drawn)\nReLU" in captions


def test_another_kind_of_model_is_refused():
    with pytest.raises(ge.InputError, match="fit_gan or train_gan"):
        architecture_plot(ge.report_mixture())
