"""The sizes beyond which an input is refused before it is read."""

from ganeval_numba.base.errors import InputError

#: Rows × features of one set: 16 GB as float32, or ImageNet's 1.3 million × 3,072.
MAX_VALUES = 4_000_000_000
#: The columns of a table that holds text or dates, each of which is examined by itself.
MAX_MIXED_COLUMNS = 10_000
#: A table or a list of texts. ``numpy.savetxt`` writes 50,000 × 2,048 values as 2.6 GB.
MAX_TEXT_BYTES = 4_000_000_000
#: An xlsx file, whose cells are unpacked one at a time.
MAX_SHEET_BYTES = 200_000_000
#: One line of text.
MAX_LINE_CHARACTERS = 4_000_000
#: One image, as stored and as decoded.
MAX_IMAGE_BYTES = 500_000_000
MAX_IMAGE_PIXELS = 80_000_000


def check_limit(name: str, size: int, limit: int, unit: str) -> None:
    """Refuse an input whose ``size`` is beyond ``limit``."""
    if size > limit:
        raise InputError(f"{name} is too large: {size:,} {unit}, where the limit is {limit:,}.")
