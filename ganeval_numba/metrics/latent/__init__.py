"""Scores of a generator's latent space."""
