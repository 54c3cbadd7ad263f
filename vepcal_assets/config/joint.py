"""Predictors that are made of others: `combine` under [predictors.NAME]."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from vepcal_assets.config.predictors import CATALOGUE, Predictor, catalogue_key, plain_name
from vepcal_assets.errors import did_you_mean

LONGEST_TITLE = 50


def members_of(name: str, combine: Sequence[str], listed: Collection[str]) -> tuple[str, ...]:
    """Each member's name in the settings, or else in the catalogue."""
    where = f"[predictors.{name}]"
    if catalogue_key(name):
        raise ValueError(f"{where} is in the catalogue, so it cannot combine others. Choose another name")
    spellings = {catalogue_key(one) or plain_name(one): one for one in listed}
    members = []
    for given in combine:
        key = catalogue_key(given)
        member = given if given in listed else spellings.get(key or plain_name(given), key)
        if member is None:
            raise ValueError(
                f"{where} combines {given!r}, which is neither under [predictors] nor in the catalogue."
                + did_you_mean(given, [*listed, *CATALOGUE])
            )
        if member in members:
            raise ValueError(f"{where} combines {member!r} twice; keep one")
        members.append(member)
    if len(members) < 2:
        raise ValueError(f'{where} needs two members or more, as in combine = ["alphamissense", "revel"]')
    return tuple(members)


def members_first(members: Mapping[str, Sequence[str]]) -> list[str]:
    """The joint predictors, each after those that it is made of."""
    try:
        return [name for name in TopologicalSorter(members).static_order() if name in members]
    except CycleError as error:
        cycle = " combines ".join(reversed(error.args[1]))
        raise ValueError(f"combine makes a cycle: {cycle}. A score cannot be made of itself") from None


def joint_title(name: str, members: Sequence[Predictor]) -> str:
    """A report's reader should see what the score is made of, where that fits in a figure."""
    title = f"Joint {'/'.join(member.title for member in members)}"
    return name if len(title) > LONGEST_TITLE or any(member.combine for member in members) else title


def joint_facts(members: Sequence[Predictor]) -> dict[str, Any]:
    """What follows for a joint predictor from its members."""
    dates = [member.latest_date for member in members]
    return {
        "damaging": "high",
        "combine": tuple(member.name for member in members),
        "optional": any(member.optional for member in members),
        "members_have_training": any(member.has_training_list for member in members),
        "terms": f"Those of its members: {', '.join(member.title for member in members)}.",
        "trained_on": "Whatever its members were trained on. No label helps to combine them.",
        "date": max(filter(None, dates)) if all(dates) else None,
    }
