"""The recipe of ``fit_gan``: a GAN for any numeric table, with no tuning."""
