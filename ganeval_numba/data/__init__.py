"""From any source to ``Samples``. Users know it as ``ge.inputs``."""
