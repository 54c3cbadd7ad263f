"""The two genome assemblies, and the rule that all inputs are on one."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from vepcal_assets.errors import VepcalError

Assembly = Literal["GRCh37", "GRCh38"]
DEFAULT_ASSEMBLY: Assembly = "GRCh38"  # of downloads, where the settings name none
ASSEMBLIES: dict[str, Assembly] = {
    **dict.fromkeys(("grch37", "hg19", "b37", "37"), "GRCh37"),
    **dict.fromkeys(("grch38", "hg38", "b38", "38"), "GRCh38"),
}
# As headers and the names of reference files spell them.
_NAMES: dict[Assembly, str] = {
    "GRCh37": "grch37|hg19|b37|hs37|g1k_v37|assembly19",
    "GRCh38": "grch38|hg38|b38|hs38|assembly38",
}
# "Lifted over from hg19" names the assembly that a file is not on.
LIFTED = re.compile("lift|remap|crossmap", re.IGNORECASE)


def assemblies_named(text: str) -> set[Assembly]:
    """
    >>> assemblies_named("file:///refs/Homo_sapiens_assembly38.fasta"), assemblies_named("ab37c")
    ({'GRCh38'}, set())
    """
    return {
        name for name, words in _NAMES.items() if re.search(rf"(?<![a-z\d])({words})(?!\d)", text.lower())
    }


def shared_assemblies(claims: Mapping[str, Collection[Assembly | None]]) -> tuple[Assembly, ...]:
    """The assemblies that every file or setting allows, of those that state any. A clash is an error."""
    stated = {who: set(filter(None, claim)) for who, claim in claims.items() if any(claim)}
    shared = set.intersection(*stated.values()) if stated else set()
    if stated and not shared:
        told = ", ".join(f"{who} says {' and '.join(sorted(claim))}" for who, claim in stated.items())
        raise VepcalError(
            f"The assemblies disagree: {told}. Use one assembly throughout; vepcal does not lift over."
        )
    return tuple(sorted(shared))


def one_assembly(claims: Mapping[str, Assembly | None]) -> Assembly | None:
    """`shared_assemblies` where each claim is of one assembly, or of none."""
    return next(iter(shared_assemblies({who: [claim] for who, claim in claims.items()})), None)
