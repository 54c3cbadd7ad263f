import pytest

from vepcal_assets.transcripts.build import build
from vepcal_assets.transcripts.model import Model
from vepcal_assets_tests.transcripts.made import made_model


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return made_model(tmp_path_factory.mktemp("transcripts"))


@pytest.fixture(scope="session")
def mane(real_data):
    folder = real_data / "transcripts"
    return Model(build(folder / "mane_grch38_rebuilt.gtf.gz", folder / "MANE.GRCh38.v1.5.summary.txt.gz"))
