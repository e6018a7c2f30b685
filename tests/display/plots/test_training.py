import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.models.gan import LossHistory
from ganeval_numba.plots import loss_plot


@pytest.mark.parametrize("pretraining", [[], [0.3, 0.1]])
def test_each_player_has_the_running_mean_of_its_own_loss(pretraining):
    gan = ge.GAN.untrained(2, ge.GANConfig())
    gan.history = LossHistory(np.array(pretraining), np.array([1, 3.0]), np.array([6, 2.0]))
    *before, during = loss_plot(gan).axes

    curves = {line.get_label(): list(line.get_ydata()) for line in during.lines}
    assert (curves["D"], curves["G"]) == ([1, 2], [6, 4])
    assert [y for axes in before for y in axes.lines[0].get_ydata()] == pretraining


def test_an_untrained_gan_is_refused():
    with pytest.raises(ge.InputError, match="not been trained"):
        loss_plot(ge.GAN.untrained(2, ge.GANConfig()))
