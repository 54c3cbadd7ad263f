"""A stored release, read into memory."""

from pathlib import Path

from vepcal_assets.api.evaluation import Evaluation, files_in
from vepcal_assets.config.settings import load_settings
from vepcal_assets.storage.releases import LATEST, RESULT, Release, find_release
from vepcal_assets.storage.store import Store, read_json


def open_release(config: str | Path | None = None, release_id: str | None = None) -> Evaluation:
    """Opens a release, by default the current one, once all its files match their checksums.

    `config` is the settings' file. Without it, that is $VEPCAL_CONFIG or vepcal.toml, as for the command.
    """
    settings = load_settings(Path(config).expanduser() if config else None)
    return read_release(find_release(Store(settings.data_dir), release_id or LATEST))


def read_release(release: Release) -> Evaluation:
    release.verify()
    names = release.checksums or files_in(release.folder)
    if release.checksums is None:
        release.variants()  # which is all that can show damage in a release without checksums
    files = {name: release.file(name).read_bytes() for name in names}
    return Evaluation(read_json(release.file(RESULT)), files)
