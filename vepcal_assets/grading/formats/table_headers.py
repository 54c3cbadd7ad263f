"""A name of its own for each of a table's columns, as grading finds columns by their names."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from vepcal_assets.annotation.splicing import may_be_prediction
from vepcal_assets.annotation.survey import Survey
from vepcal_assets.config.predictors import plain_name
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.table import Table
from vepcal_assets.files.xlsx import column_letters

_SOME_SCORE = re.compile(r"(max(imum)?|highest|delta|δ|ds|raw|score|value|result|pred(iction)?)+s?")
_LONGEST_LABEL = 3  # words; more are a title


def distinct_headers(table: Table) -> list[str]:
    """A column without a header takes the label above it. A repeat gains a mark that matching passes over."""
    headers, labels, seen = [], _labels(table), Counter[str]()
    for position, header in enumerate(table.columns):
        header = header or labels.get(position) or f"column {column_letters(position)}"
        headers.append(header + "\N{PRIME}" * seen[header])
        seen[header] += 1
    return headers


def refuse_unread_predictions(
    table: Table, headers: Sequence[str], predictions: Collection[str], survey: Survey
) -> None:
    """A header about splicing may stand over several columns, or over one with a header such as Score."""
    labels = _labels(table)
    for position, (header, following) in enumerate(pairwise(headers), 1):
        is_unnamed = not (table.columns[position] or position in labels)
        if header in predictions and is_unnamed and survey.count(following, "filled"):
            raise VepcalError(
                f"{table.where}: the column after {header!r} has no header, and may hold more of its "
                "scores. Give each its own, such as DS_AG, DS_AL, DS_DG and DS_DL."
            )
    for position, end in pairwise([*labels, len(headers)]):
        below = headers[position:end]
        vague = [header for header in below if _SOME_SCORE.fullmatch(plain_name(header))]
        if vague and may_be_prediction(labels[position]) and set(below).isdisjoint(predictions):
            raise VepcalError(
                f"{table.where} has {labels[position]!r} above the header {vague[0]!r}. If that column holds "
                "its scores, give it a header such as SpliceAI."
            )


def _labels(table: Table) -> dict[int, str]:
    """The cells in the row above the header, by position. One alone in the first column is a title."""
    cells = {at: cell.strip() for at, cell in enumerate(table.above[: len(table.columns)]) if cell.strip()}
    if list(cells) == [0] or cells.get(0, "").startswith("#"):
        return {}
    return {at: cell for at, cell in cells.items() if len(cell.split()) <= _LONGEST_LABEL}
