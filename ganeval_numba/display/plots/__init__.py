"""Results as figures. Users know them as ``ge.plots``."""
