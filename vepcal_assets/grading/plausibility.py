"""What a whole file shows of each column of scores: that it is rounded, or not what its header says."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.config.predictors import Entry
from vepcal_assets.stats.inputs import sign
from vepcal_assets.stats.rounding import decimals_needed

_SAMPLE = 2000  # distinct rows of scores, chosen by their hash so that the order of rows does not matter
_TO_SHOW_ROUNDING = 10  # distinct scores; by chance, all would end in 0 once in ten billion files
_TO_SHOW_A_SCALE = 20
_LEAST_ZEROS = 3
_NEAR_ZERO = 0.01
_CLEAR_CORRELATION, _CLEAR_Z = 0.2, 3.5


@dataclass(frozen=True)
class Finding:
    margin: float = 0.0  # half the step to which the scores were rounded
    zero_is_missing: bool = False
    doubt: Reason = Reason.NONE


def zeros_for_missing(scores: pd.DataFrame, entries: Mapping[str, Entry]) -> pd.DataFrame:
    """The zeros that stand beside others in a row, which is too much of a coincidence to be scores."""
    zeros = scores == 0
    rare = zeros[[name for name in scores if not entries[str(name)].often_zero]].sum(axis=1)
    all_zero = (zeros.sum(axis=1) >= 2) & (zeros | scores.isna()).all(axis=1)
    return zeros.mul((rare >= 2) | ((rare == 1) & all_zero), axis=0)


class Plausibility:
    """Takes a file's scores a block at a time. `entries` has what is known of each column's predictor."""

    def __init__(self, entries: Mapping[str, Entry], rounded_by_vep: Collection[str]) -> None:
        self._entries, self._rounded_by_vep = entries, rounded_by_vep
        self._sample = pd.DataFrame(columns=list(entries), dtype=float)
        self._decimals = dict.fromkeys(entries, 0)  # the most that any score needs
        self._zeros, self._near_zero, self._zeros_in_a_row = (pd.Series(0, list(entries)) for _ in range(3))

    def add(self, scores: pd.DataFrame, of_missense: pd.DataFrame) -> None:
        """Each has a row for each variant. The second has only the scores on missense transcripts."""
        self._zeros += (scores == 0).sum()
        self._near_zero += ((scores != 0) & (scores.abs() <= _NEAR_ZERO)).sum()
        self._zeros_in_a_row += zeros_for_missing(scores, self._entries).sum()
        for name, decimals in self._decimals.items():
            self._decimals[name] = decimals_needed(of_missense[name].to_numpy(), decimals)

        rare_zeros = (of_missense == 0) & [not entry.often_zero for entry in self._entries.values()]
        rows = of_missense.mask(rare_zeros | (of_missense == -1)).dropna(how="all")  # which may be codes
        rows = pd.concat([self._sample, rows.set_axis(pd.util.hash_pandas_object(rows, index=False))])
        self._sample = rows.iloc[np.unique(rows.index, return_index=True)[1][:_SAMPLE]]

    def findings(self) -> dict[str, Finding]:
        zero_is_missing = {name: self._has_too_many_zeros(name) for name in self._entries}
        # Conservation scores have a 0 of their own for unaligned bases, which says nothing of the file.
        writes_zeros = any(zero_is_missing[name] for name, e in self._entries.items() if e.substitutions_only)
        reversed_ones = self._against_the_others()
        return {
            name: Finding(
                self._margin(name),
                zero_is_missing[name] or writes_zeros,
                Reason.OTHER_SCALE
                if self._is_rescaled(name)
                else Reason.REVERSED
                if name in reversed_ones
                else Reason.NONE,
            )
            for name in self._entries
        }

    def _margin(self, name: str) -> float:
        decimals, published = self._decimals[name], self._entries[name].decimals
        if name in self._rounded_by_vep and decimals <= 2:
            return 0.005
        is_rounded = published and decimals < published and self._sample[name].nunique() >= _TO_SHOW_ROUNDING
        return float(0.5 * 10.0**-decimals) if is_rounded else 0.0

    def _has_too_many_zeros(self, name: str) -> bool:
        """Real scores are no likelier to be exactly 0 than to be just beside it."""
        is_spike = self._zeros[name] >= _LEAST_ZEROS and self._zeros[name] > self._near_zero[name]
        is_coarse = self._decimals[name] == 1 or self._margin(name) > _NEAR_ZERO  # none is just beside 0
        return not self._entries[name].often_zero and (
            (is_spike and not is_coarse) or self._zeros_in_a_row[name] > 0
        )

    def _is_rescaled(self, name: str) -> bool:
        scores, entry = self._sample[name].dropna(), self._entries[name]
        if scores.nunique() < _TO_SHOW_A_SCALE:
            return False
        if entry.never_above is not None:
            return bool(scores.min() >= 0 and scores.max() > entry.never_above)
        return bool(entry.not_all_within and scores.between(*entry.not_all_within).all())

    def _against_the_others(self) -> set[str]:
        """The columns that clearly disagree with as many others as they agree with."""
        oriented = self._sample * [sign(entry.damaging) for entry in self._entries.values()]
        correlation, scored = oriented.corr(method="spearman"), oriented.notna().astype(int)
        is_clear = (correlation.abs() > _CLEAR_CORRELATION) & (
            correlation.abs() * (scored.T @ scored) ** 0.5 > _CLEAR_Z
        )
        votes = (is_clear * np.sign(correlation)).fillna(0) * (1 - np.eye(len(correlation)))
        is_outvoted = (votes < 0).any() & (votes.sum() <= 0)
        # A tool that turns SIFT round does so to every score whose low end is damaging, and those then agree.
        high = [name for name, entry in self._entries.items() if entry.damaging == "high"]
        is_turned = (votes.loc[high].sum() < 0) & ~votes.columns.isin(high)
        return set(votes.columns[is_outvoted | is_turned])
