"""What the three papers report and assert. docs/studies.md describes them."""

from dataclasses import dataclass
from typing import ClassVar

COHORT = (
    "The paper took ClinVar's single-base variants from MyVariant.info, with dbNSFP 4 scores, and dropped "
    "only the stop-gains."
)


@dataclass(frozen=True)
class Paper:
    predictor: str  # the catalogue's name for it
    n_pathogenic: int
    n_benign: int

    analysis: ClassVar[str]  # the asset that reruns it
    assertions: ClassVar[dict[str, str]]  # each as the paper states it, by the name of its check
    caveat: ClassVar[str] = ""


@dataclass(frozen=True)
class CalibrationPaper(Paper):
    end_to_end_ratio: float
    bins: list[tuple[float, float, float]]  # each tenth's pathogenic percentage, and its 95% interval

    analysis = "calibration"
    assertions: ClassVar = {
        "fractions_in_range": "No fraction lies outside 0 to 1",
        "intervals_contain_estimates": "No interval misses its estimate",
        "fractions_never_fall": "The fraction never falls from bin to bin",
        "counts_add_up": "The bins add up to the cohort",
        "intervals_are_separated": "No neighbouring intervals overlap",
        "end_to_end_ratio_is_large": "The end-to-end ratio is large",
    }


@dataclass(frozen=True)
class ShapePaper(Paper):
    moments: dict[str, tuple[float, float, float, float]]  # mean, SD, skewness and excess kurtosis
    bimodality: dict[str, float]
    benign_modes: int

    analysis = "shape"
    assertions: ClassVar = {
        "bimodality_is_high": "All three bimodality coefficients are high",
        "pathogenic_mean_is_more_damaging": "The pathogenic mean is above the benign one",
        "mean_gap_is_wide": "The gap between the means is wide",
        "benign_has_several_modes": "The benign scores have several modes",
        "pathogenic_skew_is_negative": "The pathogenic skewness is negative",
        "sample_sizes_match": "The sample sizes match the input",
    }
    caveat = (
        "This paper was withdrawn over circularity. ClinVar helped to choose and scale AlphaMissense, so "
        "ClinVar cannot show on its own how well it separates the classes."
    )


PAPERS = (
    CalibrationPaper(
        "alphamissense",
        n_pathogenic=74_928,
        n_benign=188_419,
        end_to_end_ratio=58.58,
        bins=[
            (1.54, 1.46, 1.62),
            (6.39, 6.19, 6.60),
            (15.13, 14.63, 15.66),
            (23.35, 22.57, 24.15),
            (31.41, 30.41, 32.42),
            (40.49, 39.34, 41.65),
            (48.00, 46.81, 49.19),
            (58.55, 57.42, 59.67),
            (68.73, 67.83, 69.62),
            (89.98, 89.72, 90.25),
        ],
    ),
    CalibrationPaper(
        "revel",
        n_pathogenic=75_717,
        n_benign=182_171,
        end_to_end_ratio=88.65,
        bins=[
            (1.09, 1.01, 1.17),
            (3.82, 3.64, 4.02),
            (8.07, 7.75, 8.40),
            (15.37, 14.85, 15.90),
            (24.84, 24.13, 25.56),
            (38.06, 37.21, 38.91),
            (55.00, 54.11, 55.90),
            (71.19, 70.41, 71.96),
            (86.03, 85.52, 86.53),
            (96.40, 96.18, 96.60),
        ],
    ),
    ShapePaper(
        "alphamissense",
        n_pathogenic=75_952,
        n_benign=189_677,
        moments={
            "combined": (0.369, 0.358, 0.824, -1.034),
            "pathogenic": (0.797, 0.279, -1.333, 0.391),
            "benign": (0.197, 0.213, 2.214, 4.215),
        },
        bimodality={"combined": 0.854, "pathogenic": 0.819, "benign": 0.818},
        benign_modes=2,
    ),
)
