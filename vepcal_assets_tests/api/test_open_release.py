"""`open_release`, on old and damaged releases."""

import numpy as np
import pandas as pd
import pytest

from vepcal_assets import open_release
from vepcal_assets.errors import VepcalError
from vepcal_assets.files.spreadsheet import read_csv, write_csv


def test_a_release_of_format_1_opens_whole(project):
    folder = project.from_format_1().latest()
    release = open_release(str(project.config), folder.name)
    assert release.result == project.result()
    assert len(release.variants) == 900
    for path in folder.glob("tables/*"):
        assert release.tables[path.stem].shape == (pd.read_csv(path).shape if path.read_bytes() else (0, 0))
    assert (len(release.tables), len(release.figures)) == (27, 11)
    assert release.report.content == (folder / "report.html").read_bytes()
    assert folder.name in release._repr_html_()

    (folder / "variants.parquet").write_bytes(b"cut off")
    with pytest.raises(VepcalError, match="is damaged"):
        open_release(project.config)


def test_an_edit_of_any_file_is_refused_and_an_older_release_still_opens(project):
    old = project.from_format_1().latest().name
    project.publish()
    assert open_release(project.config).result["changes"]["since"] == old
    for name in ("result.json", "variants.parquet", "tables/revel_genes.csv", "figures/funnel.svg"):
        path = project.latest() / name
        content = path.read_bytes()
        path.write_bytes(content + b" ")
        with pytest.raises(VepcalError, match=f"{name} was changed"):
            open_release(project.config)
        path.write_bytes(content)
    (project.latest() / "checksums.json").unlink()
    with pytest.raises(VepcalError, match=r"checksums\.json is gone"):
        open_release(project.config)
    assert open_release(project.config, old).result["release"]["id"] == old


def test_no_release_is_a_plain_error(project):
    with pytest.raises(VepcalError, match="holds no current release"):
        open_release(project.config)


def test_a_table_comes_back_as_it_was_written(tmp_path):
    frame = pd.DataFrame(
        {
            "chrom": ["1", "02", None, "3"],
            "gene": ["NA", "", "=1+1", "'tis"],
            "note": ['a "b",\nc', "true", "-3", "- so"],
            "=ratio": [0.1 + 0.2, np.inf, np.nan, 1e-300],
            "none": np.nan,
            "count": [1, 2, 3, 4],
            "holds": [True, False, True, True],
        }
    )
    write_csv(frame, tmp_path / "table.csv")
    pd.testing.assert_frame_equal(read_csv((tmp_path / "table.csv").read_bytes()), frame, check_exact=True)
