"""Scores of samples that have class labels."""
