"""The cross-fitted log ratio of two densities, learnt from a sample of each."""
