"""Finds a predictor's index in the cache, or makes it from the predictor's files."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import pyarrow.parquet as pq

from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY, Assembly, shared_assemblies
from vepcal_assets.config.predictors import Predictor
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.sources.scores import index
from vepcal_assets.sources.scores.index import IndexedFile, ScoreIndex
from vepcal_assets.sources.scores.layout import owners_in_names
from vepcal_assets.sources.scores.publishers import download_path, published_file
from vepcal_assets.storage.store import Store, file_signature, fingerprint, read_json

DBNSFP_TERMS = "Read from dbNSFP (Liu et al. 2020), whose licence counts patient diagnosis as commercial use."
LARGE_FILE = 50_000_000  # bytes; such a file has an index to itself, which a change to another file spares

Part = dict[Path, str]  # the files of one folder of the index, each with the gene or accession in its name


def build_index(predictor: Predictor, settings: Settings, store: Store) -> ScoreIndex:
    """The predictor's index, from the cache where its files are unchanged."""

    def index_files(paths: Sequence[Path]) -> list[Path]:
        parts = _parts(paths)  # a wrong path should not wait behind an hour's conversion
        return [_index_part(part, predictor, settings.panel, store) for part in parts]

    paths = predictor.files or (
        published_file(predictor, _assembly(settings), store, lambda draft: index_files([draft])),
    )
    folders = index_files(paths)
    for part, folder in zip(_parts(paths), folders, strict=True):
        _retire_older(part, predictor, folder.name, store)
    built = _described(predictor, paths, folders, store)
    for note in built.notes:
        print(note, file=sys.stderr)
    return built


def cached_index(predictor: Predictor, settings: Settings, store: Store) -> ScoreIndex | None:
    """The index of the predictor's files as they are today, if it has been built. Nothing is downloaded."""
    if not predictor.files and not download_path(predictor, _assembly(settings), store).exists():
        return None
    paths = predictor.files or (download_path(predictor, _assembly(settings), store),)
    folders = [_folder(part, predictor, store) for part in _parts(paths)]
    is_built = all(index.is_whole(folder, _scores_file(predictor)) for folder in folders)
    return _described(predictor, paths, folders, store) if is_built else None


def _assembly(settings: Settings) -> Assembly:
    return settings.source.assembly or DEFAULT_ASSEMBLY


def _parts(paths: Sequence[Path]) -> list[Part]:
    owners = owners_in_names(paths)
    large = [{path: owner} for path, owner in owners.items() if file_signature(path)[0] >= LARGE_FILE]
    small = {path: owner for path, owner in owners.items() if {path: owner} not in large}
    return [*large, small] if small else large


def _content(part: Part, store: Store) -> str:
    return fingerprint(index.INDEX_FORMAT, [(store.checksum(path), owner) for path, owner in part.items()])


def _folder(part: Part, predictor: Predictor, store: Store) -> Path:
    return index.index_folder(store, fingerprint(_content(part, store), predictor.key_columns))


def _scores_file(predictor: Predictor) -> str:
    return f"{fingerprint(predictor.headers, predictor.column, predictor.damaging, predictor.limits)}.parquet"


def _index_part(part: Part, predictor: Predictor, panel: Sequence[Predictor], store: Store) -> Path:
    folder = _folder(part, predictor, store)
    with store.lock(f"index {folder.name}"):
        if not index.is_whole(folder, _scores_file(predictor)):
            from vepcal_assets.sources.scores.writer import write_index  # numba is slow to import

            others = [p for p in panel if p.name != predictor.name and part.keys() & set(p.files)]
            # One pass serves every predictor that reads these files.
            wanted = {_scores_file(predictor): predictor}
            for other in others:
                is_alike = other.key_columns == predictor.key_columns and part in _parts(other.files)
                if is_alike and not index.is_whole(folder, _scores_file(other)):
                    wanted.setdefault(_scores_file(other), other)
            write_index(part, wanted, folder, store, alone=not others)
    return folder


def _described(
    predictor: Predictor, paths: Sequence[Path], folders: Sequence[Path], store: Store
) -> ScoreIndex:
    files = [IndexedFile.model_validate(read_json(folder / index.FACTS)["file"]) for folder in folders]
    by_protein = {kind in index.PROTEIN_KEYS for file in files for kind in file.keys}
    if len(by_protein) > 1:
        raise VepcalError(
            f"Some files of [predictors.{predictor.name}] are keyed by allele and some by protein change. "
            "Keep those of one kind."
        )
    scored = sum(_count_scores(folder / _scores_file(predictor)) for folder in folders)
    if not scored:
        raise VepcalError(f"{paths[0]} has no {predictor.title} score on any missense row. Use another file.")
    claims = {str(next(iter(part))): file.assemblies for part, file in zip(_parts(paths), files, strict=True)}
    chosen = {f"assembly under [predictors.{predictor.name}]": [predictor.assembly]}
    return ScoreIndex(
        checksums=store.checksums(paths),
        rows=sum(file.rows for file in files),
        scored_rows=scored,
        assemblies=() if True in by_protein else shared_assemblies({**claims, **chosen}),
        keyed_by="protein" if True in by_protein else "allele",
        credit=predictor.terms + (f" {DBNSFP_TERMS}" if any(file.has_symbols for file in files) else ""),
        notes=tuple(
            f"{f.file_without_key}: rows left out for an empty key: {f.no_key:,} "
            f"(first: row {f.first_without_key})."
            for f in files
            if f.no_key
        ),
        files=tuple(files),
        scores_file=_scores_file(predictor),
    )


def _count_scores(path: Path) -> int:
    with index.reading(path):
        metadata = pq.read_metadata(path)
    return sum(metadata.row_group(n).column(0).statistics.num_values for n in range(metadata.num_row_groups))


def _retire_older(part: Part, predictor: Predictor, folder: str, store: Store) -> None:
    """Deletes the indexes of what these paths held before they changed, unless other paths hold the same."""
    uses, first = store.cache / "scores" / "uses", next(iter(part))
    # Files may join or leave a folder, so several go by where they are and whose they are.
    place = [str(first)] if len(part) == 1 else [str(first.parent), predictor.name]
    note, content = uses / f"{fingerprint(*place)}.json", _content(part, store)
    with store.lock("uses of indexes"):
        before = read_json(note) if note.exists() else {"content": content, "folders": []}
        folders = {folder, *(before["folders"] if before["content"] == content else ())}
        if folders != set(before["folders"]):
            store.write_json(note, {"content": content, "folders": sorted(folders)})
            in_use = {name for other in uses.glob("*.json") for name in read_json(other)["folders"]}
            for name in set(before["folders"]) - in_use:
                shutil.rmtree(index.index_folder(store, name), ignore_errors=True)
