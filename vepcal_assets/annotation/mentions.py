"""Cells that list the effect on other transcripts, as a MAF's all_effects and ANNOVAR's AAChange do."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from vepcal_assets.annotation.effects import MISSENSE, NOT_MISSENSE, change_effects, matching, null_effects
from vepcal_assets.annotation.entries import Entries, unversioned
from vepcal_assets.annotation.lists import Lists, filled
from vepcal_assets.annotation.reading import Reading
from vepcal_assets.annotation.twins import ACCESSION, first_match

_SILENT = r"(^|[,;&|:_])(synonymous_variant|silent)"


def mentioned_entries(reading: Reading, own: Entries) -> Iterator[Entries]:
    """The null and silent effects that missense rows list. They count only on a deciding transcript."""
    columns = reading.columns
    for header in (*columns.other_consequences, *columns.changes, *columns.other_changes):
        cells = pc.if_else(own.effect == MISSENSE, reading.column(header), None)
        if header in columns.other_consequences:
            lists = Lists.of(cells, ";|")  # commas part the fields of one transcript
            silent = np.where(matching(lists.members, _SILENT), NOT_MISSENSE, MISSENSE)
            effects = null_effects(lists.members, otherwise=silent)
        else:
            lists = Lists.of(pc.if_else(matching(cells, "[,;|]"), cells, None), ",;|")
            effects = change_effects(lists.members)
        members = pc.if_else((effects < MISSENSE) | (effects == NOT_MISSENSE), lists.members, None)
        transcripts = first_match(members, ACCESSION)
        if (is_named := filled(transcripts)).any():
            variants = own.variant[lists.owners]
            yield Entries.of(variants, transcript_id=unversioned(transcripts), effect=effects)[is_named]
