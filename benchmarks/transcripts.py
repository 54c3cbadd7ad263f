"""Times the transcript model of a whole GTF, on simulated positions and names.

python -m benchmarks.transcripts GTF
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from vepcal_assets.files.coded import Coded
from vepcal_assets.transcripts import stored
from vepcal_assets.transcripts.build import build
from vepcal_assets.transcripts.coding import Numbering
from vepcal_assets.transcripts.model import Model
from vepcal_assets.transcripts.spellings import read_names


@contextmanager
def timed(what):
    start = time.process_time()
    yield
    print(f"{what}: {time.process_time() - start:.2f} s CPU")


def main(gtf: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with timed("Converting the GTF"):
            stored.write(build(gtf), Path(folder, "model.parquet"))
        with timed("Loading the model"):
            model = Model.load(Path(folder, "model.parquet"))

    rng = np.random.default_rng(0)
    chroms, positions = np.divmod(np.sort(rng.integers(0, 22 * 130_000_000, 5_000_000)), 130_000_000)
    with timed("Placing 5 million sorted alleles"):
        model.place(Coded(chroms.astype(np.int32), pa.array(stored.CHROMOSOMES)), positions)

    transcripts = [first for first, *_ in Numbering(model).of_gene.values()]
    chosen = (transcripts[number] for number in rng.integers(0, len(transcripts), 100_000))
    names = pa.array([f"{t.name}({t.gene}):c.{rng.integers(1, t.length)}A>G (p.?)" for t in chosen])
    with timed("Reading 100,000 HGVS names"):
        read_names(names, model)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
