"""Makes one table of several sources' entries, in which they agree on marks and on the names of genes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, NOT_MISSENSE, UNKNOWN_EFFECT, matching, residue_pairs
from vepcal_assets.annotation.entries import ANOTHER, UNNAMED, Entries
from vepcal_assets.annotation.groups import NONE, Groups
from vepcal_assets.annotation.lists import codes, filled, least
from vepcal_assets.annotation.marks import UNLISTED, UNMARKED
from vepcal_assets.files.coded import Coded
from vepcal_assets.stats.inputs import Bools, Ints

_UNSTATED = 0  # in place of a number for a pair of residues


def joined(sources: Sequence[Entries], *, file_gives_effects: bool) -> Entries:
    """The file's own entries come first. If it gives effects, they outrank another source's unmarked ones."""
    entries = Entries.stacked(sources)
    entries = replace(entries, gene=_in_one_spelling(entries.gene))
    if entries.own.all():
        return _with_the_files_genes_settled(_one_account_of_each_transcript(entries, file_gives_effects))
    residues = _residue_numbers(entries.change)
    if (is_foreign := _in_another_reading_frame(entries, residues)).any():
        entries, residues = entries[~is_foreign], residues[~is_foreign]
    entries = _with_one_symbol_for_a_gene(entries)
    entries = _one_account_of_each_transcript(entries, file_gives_effects)
    entries = _with_genes_by_residues(entries, residues)
    return _with_the_files_genes_settled(entries)


def _in_one_spelling(genes: pa.Array) -> pa.Array:
    """Brca1 and BRCA1 are one gene."""
    coded = Coded.of(genes)
    in_order = coded.values.sort()
    spellings = in_order.take(pc.index_in(pc.utf8_upper(coded.values), pc.utf8_upper(in_order)))
    return spellings.take(coded.codes)


def _residue_numbers(changes: pa.Array) -> Ints:
    """A number for each pair of residues, such as R to Q."""
    coded = Coded.of(changes)
    pairs = residue_pairs(coded.values)
    return coded.spread(np.where(filled(pairs), codes(pairs) + 1, _UNSTATED))


def _in_another_reading_frame(entries: Entries, residues: Ints) -> Bools:
    """A score for other residues than the file gives is the score of another change."""
    stated = (entries.effect == MISSENSE) & (residues != _UNSTATED)
    in_file = stated & entries.own
    agrees = Groups(entries.variant, residues).any(in_file)
    return np.asarray(stated & entries.by_variant.any(in_file) & ~agrees)


def _with_one_symbol_for_a_gene(entries: Entries) -> Entries:
    """Other sources settle a cell of several genes. If they have none of the file's, their symbols differ."""
    own, variants, is_named = entries.own, entries.by_variant, filled(entries.gene)
    coded = Coded.of(entries.gene)
    is_unsettled = own & coded.spread(matching(coded.values, "[;|]")) & variants.any(~own & is_named)
    in_file = own & is_named & ~is_unsettled
    is_shared = ~own & entries.by_gene.any(in_file)
    is_foreign = ~own & variants.any(in_file) & ~variants.any(is_shared)
    return replace(entries, gene=pc.if_else(is_unsettled | is_foreign, None, entries.gene))


def _one_account_of_each_transcript(entries: Entries, file_gives_effects: bool) -> Entries:
    """A transcript has the best mark that any source gives it, and the file's own gene, effect and name."""
    own, is_named = entries.own, filled(entries.gene)
    # An entry without an id is a transcript of its own.
    alone = np.where(filled(entries.transcript_id), 0, np.arange(len(entries)) + 1)
    transcripts = Groups(entries.variant, entries.transcript_id, alone)
    in_file = transcripts.any(own)
    genes = _one_symbol_where_transcripts_are_shared(entries, transcripts)

    mark = transcripts.lowest(entries.mark)
    mark[~in_file & (mark == UNMARKED) & file_gives_effects] = UNLISTED
    # Another source may know of a null effect, but never makes missense what the file says is not.
    yields_to_file = ~own & in_file & (entries.effect >= MISSENSE)
    effect = np.where(yields_to_file, transcripts.lowest(entries.effect, among=own), entries.effect)
    # If only some of the file's entries took another source's gene, the rest would seem to be another gene's.
    naming = np.where(own, transcripts.first(own & is_named), transcripts.first(is_named))
    gene = pc.if_else(own & is_named, genes, genes.take(naming))
    transcript = entries.transcript.take(transcripts.first(own))
    return replace(entries, mark=mark, effect=effect, gene=gene, transcript=transcript)


def _one_symbol_where_transcripts_are_shared(entries: Entries, transcripts: Groups) -> pa.Array:
    """Two of the file's symbols on one transcript are one gene's, such as GBA and GBA1. The first serves."""
    in_file = entries.own & filled(entries.gene)
    if not (in_file & filled(entries.transcript_id)).any():
        return entries.gene
    symbols = pc.unique(entries.gene).sort()
    symbol = np.asarray(pc.index_in(entries.gene, symbols), np.int64)
    of_transcript = transcripts.lowest(symbol, among=in_file)
    if (of_transcript == symbol)[in_file].all():
        return entries.gene
    return symbols.take(np.where(in_file, entries.by_gene.lowest(of_transcript, among=in_file), symbol))


def _with_genes_by_residues(entries: Entries, residues: Ints) -> Entries:
    """An outside entry that names no gene is in the one gene whose residues it fits, if there is one."""
    is_named, is_stated, genes = filled(entries.gene), residues != _UNSTATED, entries.by_gene
    coding = is_named & (entries.effect != NOT_MISSENSE)
    coding &= is_stated | ~genes.any(coding & is_stated)
    candidates = Groups(genes.numbers, residues).one_of_each(coding)
    unnamed, named = entries.by_variant.pairs(np.flatnonzero(~is_named & ~entries.own), candidates)
    fits = (residues[unnamed] == residues[named]) | ~is_stated[unnamed] | ~is_stated[named]

    first_fit = least(named[fits], unnamed[fits], len(entries), NONE)
    gene = entries.gene.take(pa.array(first_fit, mask=first_fit == NONE))
    fits_none, fits_several = np.zeros((2, len(entries)), bool)
    fits_none[unnamed] = first_fit[unnamed] == NONE
    unnamed, named = unnamed[fits], named[fits]
    fits_several[unnamed[genes.numbers[named] != genes.numbers[first_fit[unnamed]]]] = True
    gene = pc.if_else(fits_none, ANOTHER, pc.if_else(fits_several, None, gene))
    return replace(entries, gene=pc.coalesce(entries.gene, gene))


def _with_the_files_genes_settled(entries: Entries) -> Entries:
    """Where the file names no gene for a variant, its entries count in each gene that other sources name."""
    own, variants, is_named = entries.own, entries.by_variant, filled(entries.gene)
    is_another = own & ~is_named & variants.any(own & is_named)
    gene = pc.coalesce(entries.gene, pc.if_else(is_another, ANOTHER, UNNAMED))
    offered = ~own & is_named & np.isin(entries.effect, [MISSENSE, UNKNOWN_EFFECT])
    is_settled = own & ~is_named & ~is_another & variants.any(offered)
    if not is_settled.any():
        return replace(entries, gene=gene)
    copies, naming = variants.pairs(np.flatnonzero(is_settled), entries.by_gene.one_of_each(offered))
    others = np.flatnonzero(~is_settled)
    return replace(entries[np.append(copies, others)], gene=gene.take(np.append(naming, others)))
