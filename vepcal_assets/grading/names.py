"""From variants' names, such as NM_007294.4:c.5558A>G or BRCA1 p.Tyr1853Cys, to their alleles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import residue_pairs
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.keys import ALLELE
from vepcal_assets.sources.scores.keys import SITE_SHIFT, Key, allele_key, bases_of
from vepcal_assets.sources.scores.proteins import column
from vepcal_assets.stats.inputs import Ints
from vepcal_assets.transcripts.model import SPLICE_REGION, Model
from vepcal_assets.transcripts.spellings import Named

if TYPE_CHECKING:
    from vepcal_assets.sources.scores.entries import IndexReader


def alleles_of(names: Sequence[Named], model: Model | None, reader: IndexReader | None) -> list[list[Named]]:
    """The alleles that each name may stand for. Those of a protein change come from the score files.

    Where they have none, a protein change is placed at its codon's base that is nearest to an exon's end.
    A name whose residues they contradict is refused.
    """
    alleles = [[name] for name in (_checked_residues(names, reader) if reader else names)]
    owners = [at for at, name in enumerate(names) if name.codon for _ in (name, *name.otherwise)]
    readings = [reading for name in names if name.codon for reading in (name, *name.otherwise)]
    if not readings or not model:
        return alleles
    codons: dict[int, list[_Codon]] = defaultdict(list)
    for at, codon in zip(owners, _codons(readings, model, reader), strict=True):
        codons[at].append(codon)
    for at, own in codons.items():
        alleles[at] = _alleles_in(own)
    return alleles


def _checked_residues(names: Sequence[Named], reader: IndexReader) -> list[Named]:
    """Refuses each name, such as c.845G>A (p.Cys282Trp), whose allele has another protein change."""
    checked = list(names)
    places = [at for at, name in enumerate(names) if name.alt and name.protein_change and not name.refusal]
    if not places:
        return checked
    chrom, pos, ref, alt, change = (
        pa.array([getattr(names[at], part) for at in places]) for part in (*ALLELE, "protein_change")
    )
    key = allele_key(Coded.of(chrom), Coded.each(pos), Coded.of(ref), Coded.of(alt))
    scored: dict[int, set[str]] = defaultdict(set)
    for entries in map(reader.entries, reader.hits(reader.at_sites(key))):
        residues = residue_pairs(entries.change).to_pylist()
        for asked, pair in zip(entries.variant.tolist(), residues, strict=True):
            if pair:
                scored[asked].add(pair)
    stated = residue_pairs(change).to_pylist()
    for asked, pairs in scored.items():
        if stated[asked] and stated[asked] not in pairs:
            name, changes = names[places[asked]], " or ".join(" to ".join(pair) for pair in sorted(pairs))
            refusal = f"On {name.transcript}, {name.base_change} changes {changes}."
            checked[places[asked]] = Named(refusal=refusal, is_wrong=True)
    return checked


class _Codon(NamedTuple):
    """A protein change, as one transcript numbers it."""

    name: Named  # placed at the base that is nearest to an exon's end
    is_in_splice_region: bool
    residues: str | None  # that the name states, such as "RQ"
    scored: dict[str, set[tuple[int, str, str]]]  # the score files' alleles there, by their residues

    @property
    def other_references(self) -> list[str]:
        """The residues that the score files have there, if the name's own is not one of them."""
        references = sorted({pair[0] for pair in self.scored})
        return references if self.residues and self.residues[0] not in references else []


def _alleles_in(codons: Sequence[_Codon]) -> list[Named]:
    """`codons` are those that one name may mean, MANE Select's first."""
    found: dict[tuple[int, str, str], Named] = {}
    for codon in codons:
        for pos, ref, alt in sorted(codon.scored.get(codon.residues or "", ())):
            found.setdefault((pos, ref, alt), codon.name._replace(pos=pos, ref=ref, alt=alt))
    if found:
        return list(found.values())
    if possible := [codon for codon in codons if not codon.other_references]:
        return [next((codon for codon in possible if codon.is_in_splice_region), possible[0]).name]
    first = codons[0]
    there, stated = " or ".join(first.other_references), str(first.residues)[0]
    refusal = f"That residue of {first.name.transcript} is {there}, not {stated}."
    return [Named(refusal=refusal, is_wrong=first.name.states_transcript)]  # a gene has other isoforms


def _codons(names: Sequence[Named], model: Model, reader: IndexReader | None) -> Iterator[_Codon]:
    chroms = Coded.of(pa.array([name.chrom for name in names for _ in range(3)]))
    positions = np.array([name.codon for name in names]).ravel()
    placed, distances = model.place(chroms, positions), np.full(len(positions), np.inf)
    np.minimum.at(distances, placed.allele, placed.junction_distance)
    nearest = distances.reshape(-1, 3).argmin(axis=1) + np.arange(0, len(positions), 3)
    scored = _scored_changes(reader, chroms, positions) if reader else {}
    stated = residue_pairs(pa.array([name.protein_change for name in names])).to_pylist()
    for at, (name, base) in enumerate(zip(names, nearest, strict=True)):
        placed_name = name._replace(pos=int(positions[base]))
        yield _Codon(placed_name, distances[base] <= SPLICE_REGION, stated[at], scored.get(at, {}))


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
