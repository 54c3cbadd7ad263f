"""What a whole file shows of each column of scores: that it is rounded, or not what its header says."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from vepcal_assets.annotation.effects import matching
from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.config.predictors import Entry
from vepcal_assets.grading.rounded_in_part import Tally
from vepcal_assets.stats.inputs import Bools, Floats, sign
from vepcal_assets.stats.rounding import decimals_needed, fit_in

_SAMPLE = 2000  # distinct rows of scores, chosen by their hash so that the order of rows does not matter
_TO_SHOW_ROUNDING = 10  # distinct scores; by chance, all would end in 0 once in ten billion files
_TO_SHOW_A_SCALE = 20
_LEAST_ZEROS = 3
_NEAR_ZERO = 0.01
_SIFTS_CUT = 0.05  # up to which it calls a change damaging
_CLEAR_CORRELATION, _CLEAR_Z = 0.2, 3.5


@dataclass(frozen=True)
class Finding:
    rounded_to: tuple[int, ...] = ()  # the decimals to which all or some scores were rounded, fewest last
    zero_is_missing: bool = False
    doubt: Reason = Reason.NONE

    def margins(self, scores: Floats) -> Floats:
        """How far each score may be from its value before it was rounded."""
        margins = np.zeros(len(scores))
        for decimals in self.rounded_to:
            margins[fit_in(scores, decimals)] = 0.5 * 10.0**-decimals
        return margins


def zeros_for_missing(scores: Mapping[str, Floats], entries: Mapping[str, Entry]) -> dict[str, Bools]:
    """The zeros that stand beside others in a row, which is too much of a coincidence to be scores."""
    zeros = {name: values == 0 for name, values in scores.items()}
    rare_zeros = sum(zeros[name] for name in scores if not entries[name].often_zero)
    all_zeros, all_scores = sum(zeros.values()), sum(~np.isnan(values) for values in scores.values())
    is_coincidence = (rare_zeros >= 2) | ((rare_zeros == 1) & (all_zeros >= 2) & (all_zeros == all_scores))
    return {name: is_zero & is_coincidence for name, is_zero in zeros.items()}


def _mixed(hashes: NDArray[np.uint64], values: Floats) -> NDArray[np.uint64]:
    return pd.util.hash_array(hashes ^ values.view(np.uint64))


class Plausibility:
    """Takes a file's scores a block at a time. `entries` has what is known of each column's predictor."""

    def __init__(self, entries: Mapping[str, Entry], rounded_by_vep: Collection[str]) -> None:
        self._entries, self._rounded_by_vep = entries, rounded_by_vep
        self._sample = dict.fromkeys(entries, np.zeros(0))
        self._hashes: NDArray[np.uint64] = np.zeros(0, np.uint64)  # of the sample's rows
        self._decimals = dict.fromkeys(entries, 0)  # the most that any score needs
        self._tallies = {name: Tally(entry.decimals or 0) for name, entry in entries.items()}
        self._zeros, self._near_zero, self._zeros_in_a_row = (Counter[str]() for _ in range(3))
        self._scored = Counter[str]()  # missense variants
        self._fit_to_verdicts = Counter[str]()  # the scores that fit, less those that do not

    def add(self, scores: Mapping[str, Floats], of_missense: Mapping[str, Floats]) -> None:
        """Each has a score for each variant. The second has only those on missense transcripts."""
        in_a_row, rows = zeros_for_missing(scores, self._entries), {}
        for name, entry in self._entries.items():
            self._zeros[name] += int((scores[name] == 0).sum())
            self._near_zero[name] += int(((scores[name] != 0) & (abs(scores[name]) <= _NEAR_ZERO)).sum())
            self._zeros_in_a_row[name] += int(in_a_row[name].sum())
            values = of_missense[name]
            self._scored[name] += int((~np.isnan(values)).sum())
            self._decimals[name] = decimals_needed(values, self._decimals[name])
            self._tallies[name].add(values)
            may_be_code = (values == -1) | ((values == 0) & (not entry.often_zero))
            rows[name] = np.where(may_be_code | np.isnan(values), np.nan, values)

        hashes = reduce(_mixed, rows.values(), np.zeros(1, np.uint64))
        hashes, first_rows = np.unique(np.append(self._hashes, hashes), return_index=True)
        self._hashes, kept = hashes[:_SAMPLE], first_rows[:_SAMPLE]
        self._sample = {name: np.append(self._sample[name], values)[kept] for name, values in rows.items()}

    def add_verdicts(self, name: str, sift: Floats, verdicts: pa.Array) -> None:
        """SIFT's verdicts, such as "D", "T;T" or "tolerated", beside the lowest score of each cell."""
        damaging = matching(verdicts, r"\bD")
        tolerated = matching(verdicts, r"\bT") & ~damaging
        only_as_sift = (damaging & (sift <= _SIFTS_CUT)) | (tolerated & (sift > 1 - _SIFTS_CUT))
        only_if_turned = (damaging & (sift > _SIFTS_CUT)) | (tolerated & (sift < _SIFTS_CUT))
        self._fit_to_verdicts[name] += int(only_as_sift.sum() - only_if_turned.sum())

    def findings(self) -> dict[str, Finding]:
        zero_is_missing = {name: self._has_too_many_zeros(name) for name in self._entries}
        # Conservation scores have a 0 of their own for unaligned bases, which says nothing of the file.
        writes_zeros = any(zero_is_missing[name] for name, e in self._entries.items() if e.substitutions_only)
        against_verdicts = [name for name, fit in self._fit_to_verdicts.items() if fit < 0]
        doubts = dict.fromkeys([*self._against_the_others(), *against_verdicts], Reason.REVERSED)
        doubts |= dict.fromkeys(filter(self._is_rescaled, self._entries), Reason.OTHER_SCALE)
        return {
            name: Finding(
                self._rounded_to(name), zero_is_missing[name] or writes_zeros, doubts.get(name, Reason.NONE)
            )
            for name in self._entries
        }

    def _distinct(self, name: str) -> Floats:
        return np.unique(self._sample[name][~np.isnan(self._sample[name])])

    def _rounded_to(self, name: str) -> tuple[int, ...]:
        decimals, published = self._decimals[name], self._entries[name].decimals
        fewer = reversed(range(min(decimals, published or 0)))
        of_some = filter(self._tallies[name].shows_rounding_to, fewer)
        if name in self._rounded_by_vep and decimals <= 2:
            return (2, *of_some)
        return (decimals, *of_some) if self._is_all_rounded(name) else tuple(of_some)

    def _is_all_rounded(self, name: str) -> bool:
        decimals, published = self._decimals[name], self._entries[name].decimals
        zero = [0.0] if self._zeros[name] else []  # which the sample may leave out
        distinct, limits = len(np.union1d(self._distinct(name), zero)), self._entries[name].range
        # Scores from 0 to 1 with one decimal or none have hardly that many values to take.
        possible = (limits[1] - limits[0]) * 10**decimals + 1 if limits else np.inf
        takes_most = self._scored[name] >= _TO_SHOW_A_SCALE and distinct > possible / 2
        return decimals < (published or 0) and (distinct >= _TO_SHOW_ROUNDING or takes_most)

    def _has_too_many_zeros(self, name: str) -> bool:
        """Real scores are no likelier to be exactly 0 than to be just beside it."""
        is_spike = self._zeros[name] >= _LEAST_ZEROS and self._zeros[name] > self._near_zero[name]
        decimals = self._decimals[name]
        is_coarse = decimals == 1 or (decimals == 0 and self._is_all_rounded(name))  # none is just beside 0
        return not self._entries[name].often_zero and (
            (is_spike and not is_coarse) or self._zeros_in_a_row[name] > 0
        )

    def _is_rescaled(self, name: str) -> bool:
        scores, entry = self._distinct(name), self._entries[name]
        if len(scores) < _TO_SHOW_A_SCALE:
            return False
        if entry.never_above is not None:
            return bool(scores.min() >= 0 and scores.max() > entry.never_above)
        return bool(entry.not_all_within and (scores == scores.clip(*entry.not_all_within)).all())

    def _against_the_others(self) -> set[str]:
        """The columns that clearly disagree with as many others as they agree with."""
        oriented = pd.DataFrame(
            {name: sign(e.damaging) * self._sample[name] for name, e in self._entries.items()}
        )
        correlation = oriented.corr(method="spearman").fillna(0).to_numpy()
        scored = oriented.notna().to_numpy(float)
        z_scores = abs(correlation) * np.sqrt(scored.T @ scored)
        votes = np.sign(correlation) * (abs(correlation) > _CLEAR_CORRELATION) * (z_scores > _CLEAR_Z)
        np.fill_diagonal(votes, 0)
        is_outvoted = (votes < 0).any(axis=0) & (votes.sum(axis=0) <= 0)
        # A tool that turns SIFT round does so to every score whose low end is damaging, and those then agree.
        is_high = np.array([entry.damaging == "high" for entry in self._entries.values()])
        is_turned = (votes[is_high].sum(axis=0) < 0) & ~is_high
        return set(oriented.columns[is_outvoted | is_turned])
