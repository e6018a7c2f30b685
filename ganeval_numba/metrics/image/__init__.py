"""Scores of images: of their pixels, their spectra or a classifier's view of them."""
