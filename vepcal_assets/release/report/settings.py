"""A change of the settings in a reader's words, who may never have seen the settings' file."""

from typing import Any

from vepcal_assets.release.report import words
from vepcal_assets.release.result import Result

# By a setting's last key, which means the same in every section that has it.
MEANINGS = {
    "kind": "kind",
    "path": "files",
    "file": "files",
    "url": "address",
    "summary": "summary file",
    "assembly": "assembly",
    "release": "date",
    "all_predictors": "every predictor in it is studied",
    "labels": "words for the classes",
    "pathogenic": "words for pathogenic",
    "benign": "words for benign",
    "min_stars": "fewest review stars",
    "include_likely": '"likely" labels are kept',
    "genes": "chosen genes",
    "curated": "curated labels",
    "max_unknown_share": "largest share of unknown labels",
    "prior": "prior probability of pathogenicity",
    "replicates": "bootstrap replicates",
    "seed": "random seed",
    "earlier": "files or date",
    "title": "name",
    "combine": "predictors that it combines",
    "column": "column of scores",
    "damaging": "damaging end of the scores",
    "range": "lowest and highest score",
    "training": "training list",
    "population": "population scores",
    "thresholds": "the lab's own thresholds",
    "step": "step of the windows",
    "cutoffs": "scores at which fractions are reported",
    "max_clear_falls": "most bins that may fall beyond chance",
    "max_falls": "most bins that may fall",
    "max_overlaps": "most intervals that may overlap",
    "min_ratio": "lowest end-to-end ratio expected",
    "min_bimodality": "lowest bimodality expected",
    "min_mean_gap": "smallest gap between the means expected",
    "min_benign_modes": "fewest benign modes expected",
    "max_pathogenic_skewness": "highest pathogenic skewness expected",
    "min_coverage": "smallest share of variants scored expected",
}
SECTIONS = {
    "source": "Source",
    "transcripts": "Transcripts",
    "cohort": "Cohort",
    "evidence": "Thresholds",
    "holdout": "Earlier ClinVar",
}
_COLUMNS = {
    "chrom": "chromosome",
    "pos": "position",
    "ref": "reference allele",
    "alt": "alternative allele",
    "id": "identifier",
}


def name(setting: str, result: Result) -> str:
    """What a dotted name stands for, such as "Cohort: fewest review stars"."""
    section, *keys = setting.split(".")
    if section == "truth":
        owner = f"Truth set {keys[0]}"
    elif section == "predictors":
        owner = result.predictors[keys[0]].predictor.title if keys[0] in result.predictors else keys[0]
    else:
        owner = SECTIONS[section]
    key, spaced = keys[-1], keys[-1].replace("_", " ")
    if setting.endswith(f".columns.{key}"):
        return f"{owner}: column for the {_COLUMNS.get(key, spaced)}"
    return f"{owner}: {MEANINGS.get(key, spaced)}"  # an earlier release may have a key that is gone


def value(own: Any, other: Any) -> str:
    """A setting's value. Of a long list, only what the `other` value lacks is named."""
    if own is None:
        return "not set"
    if isinstance(own, bool):
        return "yes" if own else "no"
    if not isinstance(own, list):
        return own if isinstance(own, str) else f"{own:,}"
    if len(own) > 10 and isinstance(other, list) and (new := [str(one) for one in own if one not in other]):
        return f"{len(own):,} entries, including {words.listed(new, most=10)}"
    return words.listed([str(one) for one in own], most=10) or "empty"
