"""The three requests that vepcal makes of MyVariant.info: metadata, a count and a scroll."""

import datetime
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests

from vepcal_assets.config.addresses import identity, without_secrets
from vepcal_assets.config.assemblies import DEFAULT_ASSEMBLY, Assembly
from vepcal_assets.config.predictors import Frozen
from vepcal_assets.config.sections import Source
from vepcal_assets.errors import ServiceError, VepcalError
from vepcal_assets.sources import http
from vepcal_assets.sources.myvariant.documents import fields
from vepcal_assets.sources.raw import clinvar_date_in
from vepcal_assets.storage.store import Json

DEFAULT_URL = "https://myvariant.info/v1"
# The service matches words, so this takes in the "Likely" labels too. `labels` decides the class.
QUERY = "clinvar.rcv.clinical_significance:(pathogenic OR benign) AND _exists_:dbnsfp"
# With a cache to fall back on: seconds to wait for an answer, and at most between the two tries.
_BRIEF_TIMEOUT, _BRIEF_WAIT = 10.0, 2.0


class Build(Frozen):
    versions: dict[str, str]  # "build", and "ClinVar" and "dbNSFP" where the service gives them

    @property
    def name(self) -> str:
        return ", ".join(f"{part} {version}" for part, version in self.versions.items())

    @property
    def clinvar_date(self) -> datetime.date | None:
        return clinvar_date_in(self.versions.get("ClinVar", ""))


class Count(NamedTuple):
    total: int
    known_whole: bool  # the service said that every shard answered


def upstream_name(build: Build, total: int) -> str:
    """Names what the service offers. One build can be served short, so the count is part of it."""
    return f"{build.name}, {total:,} variants"


class Service:
    def __init__(self, source: Source) -> None:
        self._url = urlsplit(source.url or DEFAULT_URL)
        self.address = without_secrets(self._url.geturl())
        self.identity = identity(self._url.geturl())
        self.assembly: Assembly = source.assembly or DEFAULT_ASSEMBLY
        self.workers = source.workers
        # The service splits field names at "+", however it is encoded.
        self.fields = ",".join(re.sub(r"\++", "*", field) for field in fields(self.assembly))

    def build(self, *, patient: bool = True) -> Build:
        metadata = self._ask("metadata", {}, patient)
        versions = {"build": str(self._part(metadata, "build_version", str | int))}
        for name in ("ClinVar", "dbNSFP"):
            with suppress(KeyError, TypeError):
                if version := metadata["src"][name.lower()]["version"]:
                    versions[name] = str(version)
        return Build(versions=versions)

    def count(self, *, patient: bool = True) -> Count:
        """With part of its index away, the service shortens counts and pages alike. Only `raw` shows it."""
        query = {"q": QUERY, "size": "0"}
        try:
            answer = self._ask("query", query | {"raw": "true"}, patient)
        except http.RefusedError:
            answer = self._ask("query", query, patient)
        if "_shards" not in answer:
            return Count(self._part(answer, "total", int), known_whole=False)
        answered, shards = (self._part(answer["_shards"], key, int) for key in ("successful", "total"))
        if answered < shards or answer.get("timed_out"):  # "failed" stays 0 for a shard that is away
            raise ServiceError(
                f"{self.address} searched only part of its index ({answered} of {shards} shards answered"
                f"{', and it ran out of time' if answer.get('timed_out') else ''}). Run again later."
            )
        return Count(self._part(answer.get("hits"), "total", int), known_whole=True)

    def scroll(self, chromosome: str) -> Iterator[list[Json]]:
        """Pages that hold each of a chromosome's documents once, or else end in an error.

        The cursor is on the server, and a repeated request gets the next page. So nothing here is retried.
        """
        query = {"q": f"chrom:{chromosome} AND {QUERY}", "fields": self.fields, "fetch_all": "true"}
        seen: set[str] = set()
        with requests.Session() as session:
            page = self._get("query", query, session=session)
            total = self._part(page, "total", int)
            while page:
                hits = {self._part(hit, "_id", str): hit for hit in self._part(page, "hits", list)}
                fresh = [hit for name, hit in hits.items() if name not in seen]
                if not fresh:
                    break
                seen.update(hits)
                yield fresh
                page = self._next_page(self._part(page, "_scroll_id", str), session)
        if len(seen) != total:
            raise ServiceError(
                f"{self.address} sent {len(seen):,} of the {total:,} variants that it counts "
                f"on chromosome {chromosome}."
            )

    def _next_page(self, scroll_id: str, session: requests.Session) -> Json:
        try:
            return self._get("query", {"scroll_id": scroll_id}, session=session)
        except http.RefusedError as error:
            raise ServiceError(
                f"{self.address} ended a scroll early (HTTP {error.status}), as it does when one expires."
            ) from None

    def _ask(self, path: str, params: dict[str, str], patient: bool) -> Json:
        if patient:
            return http.retried(lambda: self._get(path, params))
        return http.retried(
            lambda: self._get(path, params, timeout=_BRIEF_TIMEOUT),
            attempts=2,
            sleep=lambda seconds: time.sleep(min(seconds, _BRIEF_WAIT)),
        )

    def _get(self, path: str, params: dict[str, str], **options: Any) -> Json:
        url = self._url._replace(path=f"{self._url.path}/{path}").geturl()
        params = params | {"assembly": "hg38" if self.assembly == "GRCh38" else "hg19"}
        with http.plain_errors(url):
            # The service lets proxies keep an answer for a week, which would hide a new build.
            answer = http.get_once(url, params, headers={"Cache-Control": "no-cache"}, **options).json()
        if isinstance(answer, dict) and "error" not in answer:
            return answer
        if isinstance(answer, dict) and "scroll_id" in params:
            return {}  # the end is signalled as an error, in words that vary; the count tells if it is true
        raise ServiceError(f"{self.address} answered with {str(answer)[:200]!r}.")

    def _part(self, answer: Any, key: str, kind: Any) -> Any:
        if isinstance(answer, dict) and isinstance(answer.get(key), kind):
            return answer[key]
        raise VepcalError(
            f"The answer of {self.address} has no usable {key!r}. Check that url under [source] is the base "
            "that ends in /v1. If it is, the service has changed its layout: upgrade vepcal."
        )
