"""The joint scores of a cohort, and their scales as a release stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from vepcal_assets.cohort.genes import gene_codes
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.errors import VepcalError
from vepcal_assets.stats import joint
from vepcal_assets.stats.inputs import Floats
from vepcal_assets.storage.models import Model, about


class JointMember(Model):
    name: str = about("The predictor's name in the settings")
    weight: float
    scores: list[float] = about("Ascending, on the member's own scale")
    normal: list[float] = about("The normal score of each. It is linear between them, and flat beyond")


class Joint(Model):
    """A joint score is the weighted sum of its members' normal scores, rounded to 0.01."""

    members: list[JointMember]

    @property
    def scale(self) -> joint.JointScale:
        return joint.JointScale(
            tuple(joint.Member(m.name, m.weight, tuple(m.scores), tuple(m.normal)) for m in self.members)
        )


def scores_on(scales: Mapping[str, Joint], name: str, variants: pd.DataFrame) -> Floats:
    """A predictor's scores for these variants. Joint ones are computed anew, on the given scales."""
    if name not in scales:
        return np.asarray(variants.reindex(columns=[name])[name], float)
    members = {member.name: scores_on(scales, member.name, variants) for member in scales[name].members}
    return scales[name].scale.score(members)


def add_joint_scores(
    variants: pd.DataFrame, panel: Sequence[Predictor]
) -> tuple[dict[str, Joint], dict[str, str]]:
    """Adds a column for each joint predictor. Returns their scales, and why any has none."""
    by_name, scales, absent = {predictor.name: predictor for predictor in panel}, {}, {}
    for predictor in (predictor for predictor in panel if predictor.combine):
        members = [by_name[name] for name in predictor.combine]
        scores = variants.reindex(columns=list(predictor.combine))
        if variants.loc[scores.notna().all(axis=1), "label"].nunique() < 2:
            titles = " and ".join(member.title for member in members)
            why = f"{predictor.title} needs variants of both classes with scores from {titles}."
            if not predictor.optional:
                raise VepcalError(f"{why} Check those scores, or remove [predictors.{predictor.name}].")
            absent[predictor.name] = why
            continue
        columns = {name: scores[name] for name in predictor.combine}
        damaging = {member.name: member.damaging for member in members}
        scale = joint.fit_joint(columns, damaging, gene_codes(variants["gene"])[0])
        variants[predictor.name] = scale.score(columns)
        scales[predictor.name] = Joint.model_validate(asdict(scale))
    return scales, absent
