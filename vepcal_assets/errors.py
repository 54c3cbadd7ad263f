"""Expected failures. Each message gives the cause and the remedy, and is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class VepcalError(Exception):
    """Something that the user can put right; trying again unchanged will not help."""


class SettingsError(VepcalError):
    """A fault in the settings or on the command line."""


class ServiceError(VepcalError):
    """An upstream service failed; a later try may succeed."""


def did_you_mean(word: str, known: Iterable[str], *, cutoff: float = 0.6) -> str:
    """A sentence to append that names the nearest known word, or nothing."""
    nearest = get_close_matches(word.lower(), list(known), n=1, cutoff=cutoff)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
