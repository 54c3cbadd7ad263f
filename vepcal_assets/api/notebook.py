"""What a notebook shows of an evaluation. It reads result.json as stored, of any version or selection."""

from collections.abc import Collection, Mapping

import jinja2

from vepcal_assets.release.report import words
from vepcal_assets.storage.store import Json


def summary(result: Json, tables: Collection[str], figures: Mapping[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    template = environment.get_template("notebook.html")
    return template.render(result=result, tables=tables, figures=figures, words=words)
