"""Finding a dated release in NCBI's folders. The dates follow no rule, so the folders are listed."""

import datetime
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vepcal_assets.config.addresses import without_secrets
from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY, Assembly
from vepcal_assets.config.sections import Source
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http
from vepcal_assets.sources.download import download, md5_of

DEFAULT_URL = "https://ftp.ncbi.nlm.nih.gov/pub/clinvar"
ARCHIVE = "archive_2.0/"


class Release(NamedTuple):
    date: datetime.date
    assembly: Assembly

    @property
    def name(self) -> str:
        return f"clinvar_{self.date:%Y%m%d}.vcf.gz"

    def upstream(self, md5: str | None) -> str:
        """Names what NCBI offers. The MD5 tells a corrected file from the one that it replaced."""
        return f"vcf_{self.assembly}/{self.name}{f', MD5 {md5}' if md5 else ''}"


class Offer(NamedTuple):
    url: str
    md5: str


def releases_in(text: str, source: Source) -> set[Release]:
    """The releases named in a listing. An index or checksum alone is not one, nor is a _papu file."""
    found = set()
    for digits in re.findall(r"clinvar_(\d{8})\.vcf\.gz(?![.\w])", text):
        with suppress(ValueError):
            found.add(Release(datetime.date.fromisoformat(digits), source.assembly or DEFAULT_ASSEMBLY))
    return found


def latest(source: Source, *, brief: bool = False) -> Release:
    """The newest release. A `brief` look is one short try."""
    url = _address(source, "")
    releases = releases_in(_text(url, brief), source)
    if not releases:
        raise ServiceError(
            f"{without_secrets(url)} lists no clinvar_YYYYMMDD.vcf.gz. Run again later, "
            "or check that url under [source] is a mirror of NCBI's /pub/clinvar."
        )
    return max(releases)


def offer(release: Release, source: Source, *, brief: bool = False) -> Offer:
    """A release's address and MD5, in the top folder or in the archive to which it moves."""
    for folder in ("", f"{ARCHIVE}{release.date.year}/"):
        try:
            md5 = _published_md5(_address(source, f"{folder}{release.name}.md5"), brief)
            return Offer(_address(source, f"{folder}{release.name}"), md5)
        except http.RefusedError as error:
            if error.status != 404:
                raise
    raise _missing(release, source) if brief else _not_found(release, source)


def fetch(release: Release, source: Source, offered: Offer, path: Path, copies: Iterable[Path]) -> None:
    """Downloads a release, unless one of the `copies` from other addresses has the offered MD5."""
    if copy := next((copy for copy in copies if md5_of(copy) == offered.md5), None):
        shutil.copyfile(copy, path)
        return
    # The file may have moved to the archive ahead of its checksum.
    for url in dict.fromkeys([offered.url, _address(source, f"{ARCHIVE}{release.date.year}/{release.name}")]):
        try:
            download(url, path, md5=offered.md5)
            return
        except http.RefusedError as error:
            if error.status != 404:
                raise
    raise _missing(release, source)


def _text(url: str, brief: bool) -> str:
    return (http.get_once(url, timeout=http.PROBE_TIME) if brief else http.get(url)).text


def _address(source: Source, path: str) -> str:
    base, mark, query = (source.url or DEFAULT_URL).partition("?")
    return f"{base.rstrip('/')}/vcf_{source.assembly or DEFAULT_ASSEMBLY}/{path}{mark}{query}"


def _published_md5(url: str, brief: bool) -> str:
    if digest := re.match(r"\s*([0-9a-fA-F]{32})\b", _text(url, brief)):
        return digest[1].lower()
    raise ServiceError(f"{without_secrets(url)} does not hold an MD5 checksum. Run again later.")


def _listing(source: Source, folder: str) -> str:
    try:
        return http.get(_address(source, folder)).text
    except http.RefusedError:
        return ""


def _missing(release: Release, source: Source) -> ServiceError:
    where = without_secrets(_address(source, ""))
    return ServiceError(f"At {where}, {release.name} or its .md5 is missing. Run again later.")


def _not_found(release: Release, source: Source) -> VepcalError:
    years = {int(year) for year in re.findall(r"\b(20\d\d)/", _listing(source, ARCHIVE))}
    near = sorted(years, key=lambda year: abs(year - release.date.year))[:3]
    listings = (_listing(source, folder) for folder in ("", *(f"{ARCHIVE}{year}/" for year in near)))
    dates = sorted(found.date for found in releases_in(" ".join(listings), source))
    where = without_secrets(_address(source, ""))
    if release.date in dates:
        return _missing(release, source)
    nearest = [d for d in dates if d < release.date][-1:] + [d for d in dates if d > release.date][:1]
    if not nearest:
        return VepcalError(f"{where} has no ClinVar releases. Check that it mirrors NCBI's /pub/clinvar.")
    return VepcalError(
        f"{where} has no ClinVar release of {release.date}. "
        f"Give the date of one that it has; nearest: {' and '.join(map(str, nearest))}."
    )
