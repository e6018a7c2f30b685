"""Running notebooks and sweeps, and keeping their sources and results."""
