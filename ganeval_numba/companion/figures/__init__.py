"""Figures that only the notebooks draw."""
