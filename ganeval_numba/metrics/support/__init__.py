"""Quality and diversity apart: where each set has rows, and how varied it is."""
