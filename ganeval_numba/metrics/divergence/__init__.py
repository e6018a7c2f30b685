"""The KL and Jensen-Shannon divergences, and likelihoods."""
