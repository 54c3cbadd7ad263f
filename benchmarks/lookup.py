"""Times `vepcal grade` on a bare genome and on a small table, with scores looked up in full-size indexes.

    python -m benchmarks.lookup FOLDER

The files are simulated. They and the data folder are reused if FOLDER has them. Needs Linux, bcftools, bgzip
and tabix.
"""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.annotate import SOURCES, annotate, print_costs, values
from benchmarks.measure import VEPCAL, Cost, measure, typical
from benchmarks.simulated_files import ALPHAMISSENSE, GENOME, GTF, RELEASES, REVEL, prepared_folder


def indexed_project(folder: Path) -> Path:
    """Settings whose data folder has both indexes, a transcript model and a release."""
    config = folder / "lookup.toml"
    config.write_text(
        f"data_dir = 'lookup_data'\n[source]\nkind = 'clinvar'\npath = '{max(RELEASES.values())}'\n"
        f"[evidence]\nreplicates = 100\n[predictors.alphamissense]\nfile = '{ALPHAMISSENSE}'\n"
        f"[predictors.revel]\nfile = '{REVEL}'\n[transcripts]\nfile = '{GTF}'\n"
    )
    subprocess.run([VEPCAL, "run", "--config", config], check=True, stdout=subprocess.DEVNULL)
    return config


def main() -> None:
    folder = prepared_folder(__doc__)
    config = indexed_project(folder)

    def grade(*arguments: str | Path) -> Cost:
        return measure(VEPCAL, "grade", *arguments, "--config", config)

    with tempfile.TemporaryDirectory(dir=folder) as name:
        first, both, graded = (Path(name, f"{stem}.vcf.gz") for stem in ("first", "both", "graded"))
        passes = [annotate(folder / GENOME, "alphamissense", folder, first)]
        subprocess.run(["tabix", first], check=True)  # which the second pass needs, and is not timed
        passes.append(annotate(first, "revel", folder, both))
        yardstick = Cost(
            sum(p.wall for p in passes), sum(p.cpu for p in passes), max(p.megabytes for p in passes)
        )
        genome = typical(grade(folder / GENOME, "-o", graded) for _ in range(3))
        costs = {"bcftools annotate, twice": yardstick, "vepcal grade, median of three": genome}
        print_costs(costs, yardstick)

        for predictor in SOURCES:
            theirs, ours = values(both, predictor), values(graded, f"{predictor}_score")
            same = sum(ours.get(allele) == score for allele, score in theirs.items())
            print(
                f"{predictor}: vepcal gave the same score to {same:,} of the {len(theirs):,} alleles that "
                f"bcftools scored, and scored {len(ours.keys() - theirs.keys()):,} more. It takes the "
                "MANE transcript's where there are several, and gives none in a start or stop codon."
            )
        table, alleles = Path(name, "panel.csv"), list(theirs)
        rows = [allele.replace(":", ",") for allele in alleles[:: len(alleles) // 100][:100]]
        table.write_text("\n".join(["chrom,pos,ref,alt", *rows, ""]))
        small = typical(grade(table, "-o", Path(name, "out.csv"), "--assembly", "GRCh38") for _ in range(3))
        print(f"100 missense variants from all over the genome, in a table: {small}")


if __name__ == "__main__":
    main()
