"""Whether generated rows are new, or copies of the training rows."""
