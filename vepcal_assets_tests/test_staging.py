import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from vepcal_assets.storage.staging import read_rows


@pytest.mark.parametrize("share", [0, 0.01, 1])
def test_chosen_rows_are_read_from_every_part_of_a_file(tmp_path, share):
    numbers = np.arange(200_000)
    table = pa.table({"id": pa.array(numbers).cast(pa.string()), "other": numbers, "frequency": numbers / 2})
    pq.write_table(table, tmp_path / "records.parquet", row_group_size=70_000)
    rows = numbers[np.random.default_rng(0).random(len(numbers)) < share]

    found = read_rows(tmp_path / "records.parquet", ["id", "frequency"], rows)
    assert found.to_dict("list") == {"id": [str(row) for row in rows], "frequency": list(rows / 2)}
