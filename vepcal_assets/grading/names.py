"""From variants' names, such as NM_007294.4:c.5558A>G or BRCA1 p.Tyr1853Cys, to their alleles."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import residue_pairs
from vepcal_assets.files.coded import Coded
from vepcal_assets.sources.scores.keys import SITE_SHIFT, Key, bases_of
from vepcal_assets.sources.scores.proteins import column
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.transcripts.model import Model
from vepcal_assets.transcripts.spellings import Named

if TYPE_CHECKING:
    from vepcal_assets.sources.scores.entries import IndexReader


def alleles_of(names: Sequence[Named], model: Model | None, reader: IndexReader | None) -> list[list[Named]]:
    """The alleles that each name may stand for. Those of a protein change come from the score files.

    Where they have none, a protein change is placed at its codon's base that is nearest to an exon's end.
    """
    alleles = [[name] for name in names]
    changes = {at: name for at, name in enumerate(names) if name.codon}
    if not changes or not model:
        return alleles
    chroms = Coded.of(pa.array([name.chrom for name in changes.values() for _ in range(3)]))
    positions = np.array([name.codon for name in changes.values()]).ravel()
    placed, distances = model.place(chroms, positions), np.full(len(positions), np.inf)
    np.minimum.at(distances, placed.allele, placed.junction_distance)
    nearest = distances.reshape(-1, 3).argmin(axis=1)
    scored = _scored_changes(reader, chroms, positions) if reader else {}
    wanted = residue_pairs(pa.array([name.protein_change for name in changes.values()])).to_pylist()

    for number, ((at, name), residues) in enumerate(zip(changes.items(), wanted, strict=True)):
        known = scored.get(number, {})
        references = {pair[0] for pair in known}
        if residues in known:
            alleles[at] = [
                name._replace(pos=pos, ref=ref, alt=alt) for pos, ref, alt in sorted(known[residues])
            ]
        elif residues and references and residues[0] not in references:
            there = " or ".join(sorted(references))
            alleles[at] = [Named(refusal=f"That residue of {name.transcript} is {there}, not {residues[0]}.")]
        else:
            alleles[at] = [name._replace(pos=int(positions[3 * number + nearest[number]]))]
    return alleles


def _scored_changes(
    reader: IndexReader, chroms: Coded, positions: Ints
) -> dict[int, dict[str, set[tuple[int, str, str]]]]:
    """For each codon, the alleles that the score files have in it, by their two residues."""
    found: dict[int, dict[str, set[tuple[int, str, str]]]] = defaultdict(lambda: defaultdict(set))
    key = Key(chroms, positions << SITE_SHIFT, np.arange(len(positions)))
    for files, pairs in reader.at_sites(key).items():
        changes = column(reader.searches[files].describe(pairs.rows), "change")
        first_isoforms = pc.replace_substring_regex(changes, "[;,].*", "")
        rows = zip(
            pairs.asked.tolist(),
            pairs.difference.tolist(),
            residue_pairs(first_isoforms).to_pylist(),
            strict=True,
        )
        for site, letters, residues in rows:
            if residues:
                found[site // 3][residues].add((int(positions[site]), *bases_of(letters)))
    return found
