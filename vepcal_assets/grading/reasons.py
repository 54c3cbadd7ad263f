"""Why a variant gets no points, in the words of its note. Thresholds have further reasons of their own."""

from enum import IntEnum, auto

import numpy as np

from vepcal_assets.annotation.effects import EFFECTS


class Reason(IntEnum):
    NONE = 0
    IRREGULAR = auto()
    MITOCHONDRIAL = auto()
    NOT_SUBSTITUTION = auto()
    UNASSIGNED = auto()
    NOT_MISSENSE = auto()
    UNKNOWN_EFFECT = auto()
    MAYBE_START = auto()
    UNGROUPED = auto()
    OVERRULED_BY_STOP_GAINED = auto()
    OVERRULED_BY_STOP_LOST = auto()
    OVERRULED_BY_START_LOST = auto()
    OVERRULED_BY_SPLICE_SITE = auto()
    OVERRULED_BY_NOT_MISSENSE = auto()
    NO_SCORE = auto()
    CODE_FOR_MISSING = auto()
    UNREADABLE = auto()
    ROUNDED = auto()
    SPLICING = auto()
    SPLICE_REGION = auto()


WORDS = {
    Reason.NONE: None,
    Reason.IRREGULAR: "irregular record",
    Reason.MITOCHONDRIAL: "mitochondrial",
    Reason.NOT_SUBSTITUTION: "not a substitution",
    Reason.UNASSIGNED: "not tied to one allele",
    Reason.NOT_MISSENSE: "not missense",
    Reason.UNKNOWN_EFFECT: "effect unknown",
    Reason.MAYBE_START: "may be the start codon",
    Reason.UNGROUPED: "another row may be its deciding transcript",
    Reason.OVERRULED_BY_STOP_GAINED: "stop gained on the deciding transcript",
    Reason.OVERRULED_BY_STOP_LOST: "stop lost on the deciding transcript",
    Reason.OVERRULED_BY_START_LOST: "start lost on the deciding transcript",
    Reason.OVERRULED_BY_SPLICE_SITE: "splice site on the deciding transcript",
    Reason.OVERRULED_BY_NOT_MISSENSE: "not missense on the deciding transcript",
    Reason.NO_SCORE: "no score",
    Reason.CODE_FOR_MISSING: "a code for missing in place of a score",
    Reason.UNREADABLE: "unreadable score",
    Reason.ROUNDED: "SIFT rounded to two decimals",
    Reason.SPLICING: "BP4 withheld as splicing is predicted",
    Reason.SPLICE_REGION: "BP4 withheld in a splice region with no splicing prediction",
}
# For a variant that is missense on some transcript, by the position in `EFFECTS` of the effect that decides.
OVERRULED = np.array(
    [
        Reason.__members__.get(f"OVERRULED_BY_{effect.upper()}", Reason.OVERRULED_BY_NOT_MISSENSE)
        for effect in EFFECTS
    ]
)
