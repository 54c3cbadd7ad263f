"""Why a variant gets no points, in the words of its note. Thresholds have further reasons of their own."""

from enum import IntEnum
from typing import Self

import numpy as np


class Reason(IntEnum):
    words: str | None

    def __new__(cls, words: str | None) -> Self:
        reason = int.__new__(cls, len(cls.__members__))
        reason._value_, reason.words = int(reason), words
        return reason

    NONE = None
    # The allele.
    IRREGULAR = "irregular record"
    MITOCHONDRIAL = "mitochondrial"
    NOT_SUBSTITUTION = "not a substitution"
    AMBIGUOUS_BASE = "a base is ambiguous"
    SWAPPED = "alleles swapped by a lift-over"
    WRONG_REFERENCE = "the genome has another reference base"
    COMPOUND = "part of a compound change"
    IN_CIS = "in cis with another change of its codon"
    UNPLACED_NAME = "its name gives no one allele"
    ELSEWHERE = "its gene lies elsewhere"
    UNASSIGNED = "not tied to one allele"
    # The effect.
    NOT_MISSENSE = "not missense"
    UNKNOWN_EFFECT = "effect unknown"
    UNREADABLE_EFFECT = "an effect cannot be read"
    MAYBE_START = "may be the start codon"
    UNGROUPED = "another row may be its deciding transcript"
    STOP_GAINED = "stop gained on the deciding transcript"
    STOP_LOST = "stop lost on the deciding transcript"
    START_LOST = "start lost on the deciding transcript"
    SPLICE_SITE = "splice site on the deciding transcript"
    OTHER_EFFECT = "not missense on the deciding transcript"
    OTHER_GENE_DECIDES = "another gene has the deciding transcript"
    # The score.
    NO_SCORE = "no score"
    CODE_FOR_MISSING = "a code for missing in place of a score"
    UNREADABLE_SCORE = "unreadable score"
    OTHER_SCALE = "the column is on another scale"
    REVERSED = "the column runs against the other predictors"
    # Splicing.
    SPLICING = "BP4 withheld as splicing is predicted"
    SPLICING_NOT_RULED_OUT = "BP4 withheld as splicing is not ruled out"
    SPLICING_UNREADABLE = "BP4 withheld as a splicing prediction cannot be read"
    SPLICE_REGION = "BP4 withheld in a splice region with no splicing prediction"


# For a variant that is missense on some transcript, by the position in `EFFECTS` of the effect that decides.
OVERRULED = np.array(
    [
        *(Reason.STOP_GAINED, Reason.STOP_LOST, Reason.START_LOST, Reason.SPLICE_SITE),
        *(Reason.UNREADABLE_EFFECT, Reason.OTHER_GENE_DECIDES, Reason.OTHER_EFFECT, Reason.OTHER_EFFECT),
    ]
)
