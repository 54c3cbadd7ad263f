"""A joint score for each case, from the scores that `decide` chose for its members."""

from collections.abc import Mapping
from functools import reduce

import numpy as np
import pandas as pd

from vepcal_assets.annotation.reasons import Reason
from vepcal_assets.stats.inputs import Floats, sign
from vepcal_assets.thresholds.scales import Scale


def joint_cases(scale: Scale, of_members: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`of_members` has the cases of each of the scale's `inputs`, and the result has the same columns."""
    # A rounded member may lie anywhere within its margin, so the joint score lies between two ends.
    score, low, high = (_score(scale, of_members, shift) for shift in (0, -1, 1))
    first = next(iter(of_members.values()))
    return first.assign(
        score=score,
        middle=(low + high) / 2,
        margin=(high - low) / 2,
        reason=Reason.NONE,
        remark=reduce(pd.Series.combine_first, (cases["remark"] for cases in of_members.values())),
        members_reasons=_members_reasons(of_members),
    )


def _score(scale: Scale, of_members: Mapping[str, pd.DataFrame], shift: int) -> Floats:
    """The score, with each member moved by `shift` margins towards damaging."""
    if scale.joint:
        return scale.joint.score({member.name: _score(member, of_members, shift) for member in scale.members})
    cases = of_members[scale.name]
    return np.asarray(cases["score"] + shift * sign(scale.damaging) * cases["margin"])


def _members_reasons(of_members: Mapping[str, pd.DataFrame]) -> pd.Series[str]:
    """Why each case has no joint score, such as "no score (revel)"."""
    reasons = pd.DataFrame({name: cases["reason"] for name, cases in of_members.items()})
    kinds = reasons.drop_duplicates()
    texts = [
        "; ".join(f"{list(Reason)[reason].words} ({name})" for name, reason in kind.items() if reason) or None
        for kind in kinds.to_dict("records")
    ]
    return (
        pd.Series(texts, pd.MultiIndex.from_frame(kinds), "str")
        .reindex(pd.MultiIndex.from_frame(reasons))
        .set_axis(reasons.index)
    )
