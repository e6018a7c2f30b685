"""Whether a score was computed on the features and statistics with which it is published."""

from ganeval_numba.base.results import Note
from ganeval_numba.data.matching import is_extractor
from ganeval_numba.data.samples import Samples


def protocol_notes(score: str, extractor: str, *sets: Samples) -> tuple[str, ...]:
    """Return a note unless every set holds the unchanged features of ``extractor``."""
    others = [
        each for each in sets if not is_extractor(each.extractor, each.fingerprint, extractor)
    ]
    if named := next((each.extractor for each in others if each.extractor), None):
        doubt = f"These features come from {named}, so this value is not comparable."
    elif any(each.encoded is not None for each in sets):
        doubt = "These columns were rescaled, so this value is not comparable."
    elif chosen := next((each.extractor for each in sets if ":" in (each.extractor or "")), None):
        doubt = f"This value is comparable only if {chosen} has the published weights."
    elif others:
        doubt = "This value is comparable only if your features were made in the same way."
    else:
        return ()
    return (
        Note(
            f"Published {score} values use the features of the extractor {extractor}. {doubt}",
            "other_protocol",
        ),
    )


def whole_set_notes(*sets: Samples) -> list[str]:
    """Return a note for each reference batch whose statistics stand in for its images."""
    return [
        Note(
            f"FID uses the mu and sigma stored in {each.name}. Other metrics use its images.",
            "stored_moments",
        )
        for each in sets
        if each.whole_set
    ]
