"""What the score indexes and the transcript model say of a block's alleles."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from vepcal_assets.annotation.entries import Entries
from vepcal_assets.cohort.placement import Placer, Sites
from vepcal_assets.files.cells import tidy
from vepcal_assets.files.coded import Coded
from vepcal_assets.files.keys import whole_numbers
from vepcal_assets.grading.block import Block
from vepcal_assets.grading.lookup import Lookup
from vepcal_assets.sources.scores.keys import SITE_SHIFT, allele_key
from vepcal_assets.stats.inputs import Bools


@dataclass(frozen=True)
class Located:
    maybe_start: Bools  # the rows with a methionine that nothing places, so it may be the start codon
    wrong_reference: Bools  # the rows whose reference base the score files contradict
    found: list[Entries] = field(default_factory=list)  # each index's entries
    placed: Entries | None = None  # the model's entries
    sites: Sites | None = None  # of the rows, if they are on the model's assembly


def locate(block: Block, lookup: Lookup | None, placer: Placer | None) -> Located:
    """`placer` is None unless the block's alleles are on its assembly."""
    finder, count = lookup and lookup.finder, len(block.variants)
    maybe_start, wrong_reference = np.zeros((2, count), bool)
    if not finder and not placer:
        return Located(maybe_start, wrong_reference)
    alleles = chrom, pos, ref, alt = block.alleles()
    key = allele_key(
        Coded.of(chrom).map(tidy), Coded.each(pos), *(Coded.of(cells).map(tidy) for cells in (ref, alt))
    )
    is_first = block.variants == np.arange(count)  # a variant's other rows add nothing
    found: list[Entries] = []
    if finder:
        found, maybe_start, wrong_reference = finder.find(key.only(is_first), alleles)
    if not placer:
        return Located(maybe_start[block.variants], wrong_reference[block.variants], found)

    positions = key.numbers >> SITE_SHIFT
    if alt.null_count:  # a protein change has a place, though it may have no one allele
        positions = np.where(alt.is_null(), whole_numbers(pos.cast(pa.string())).fill_null(0), positions)
    placed = placer.entries((key.names, np.where(is_first, positions, 0)))
    maybe_start[placed.variant] = False
    return Located(
        maybe_start[block.variants], wrong_reference[block.variants], found, placed, (key.names, positions)
    )
