"""Scores of tables whose columns hold numbers, categories, booleans, dates and gaps."""
