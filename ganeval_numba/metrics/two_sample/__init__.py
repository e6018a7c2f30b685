"""Attempts to tell two samples apart."""
