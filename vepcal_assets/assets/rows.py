"""Columns that the tables of several assets share."""

from typing import NamedTuple

import pandas as pd

from vepcal_assets.storage.models import Model, Number, about
from vepcal_assets.storage.store import Json


class Summary(NamedTuple):
    """A study's analysis of any labelled scores: the cohort's, or a truth set's."""

    fields: Json  # of the result
    tables: dict[str, pd.DataFrame]
    figure: bytes


class Counts(Model):
    n_pathogenic: int = about("Pathogenic variants")
    n_benign: int = about("Benign variants")


class Ratio(Model):
    likelihood_ratio: Number = about("Share of pathogenic variants over share of benign ones")
    ratio_low: Number = about("Lower bound of the likelihood ratio")
    ratio_high: Number = about("Upper bound of the likelihood ratio")


class Scores(Model):
    low: Number = about("The bin's lowest score")
    high: Number = about("The score at which the next bin starts")
