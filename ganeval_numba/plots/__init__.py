"""Results in, a Matplotlib Figure out."""

from ganeval_numba.base.package import from_stub

# The names are listed in __init__.pyi and imported on first use.
__getattr__, __dir__, __all__ = from_stub(__name__, __file__)
