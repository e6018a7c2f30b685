"""Distances between two distributions, such as FID and KID."""
