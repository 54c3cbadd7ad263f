"""`evaluate`: the command's own steps and checks, run on a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pydantic import ValidationError

from vepcal_assets.api.evaluation import Evaluation, files_in
from vepcal_assets.api.frames import write_frame
from vepcal_assets.api.opening import read_release
from vepcal_assets.assets.plan import plan
from vepcal_assets.assets.step import Outputs, Step
from vepcal_assets.assets.variants import VARIANTS
from vepcal_assets.config.settings import Settings, first_fault
from vepcal_assets.errors import SettingsError, VepcalError, did_you_mean
from vepcal_assets.pipeline.batches import side_by_side
from vepcal_assets.release.publishing import checked, gathered, publish, write_outputs
from vepcal_assets.release.result import CheckResult
from vepcal_assets.storage.releases import RESULT, Release, newest_first
from vepcal_assets.storage.store import Store, read_json, strict_json

FRAME = "DataFrame"  # its name in messages and in result.json
UNPUBLISHED = "unpublished"  # the id of a selection, which is no release


def evaluate(
    frame: pd.DataFrame,
    predictors: Iterable[str] | Mapping[str, Mapping[str, Any]] = (),
    *,
    select: Iterable[str] = (),
    data_dir: str | Path | None = None,
    **sections: Mapping[str, Any],
) -> Evaluation:
    """Gives what `vepcal run` gives for a table of labelled, scored variants.

    `predictors` is a list of names from the catalogue, or the settings' section of that name, such as
    `{"mine": {"damaging": "high"}}`. Any other section is a keyword, such as `evidence={"prior": 0.1}`.
    `select` names assets, such as "studies". Only those and their inputs are made, and no release.
    No file is left, unless `data_dir` names a data folder in which to publish the release.
    Bad input, or a blocking check that fails, raises `VepcalError`.
    """
    with TemporaryDirectory(prefix="vepcal-") as name:
        scratch = Path(name)
        named = predictors if isinstance(predictors, Mapping) else {one: {} for one in _names(predictors)}
        given = {**sections, "predictors": named, "data_dir": data_dir or scratch / "data"}
        try:
            settings = _settings(given, scratch / FRAME)
            _refuse_the_commands_folder(Store(settings.data_dir))
            write_frame(frame, scratch / FRAME)
            if wanted := _names(select):
                return _selection(settings, wanted, scratch / "selection")
            return _release(settings)
        except VepcalError as error:
            # The user never saw the file, so messages name the frame.
            sentence = error.sentence.replace(str(scratch / FRAME), FRAME)
            raise type(error)(sentence, cells=error.cells) from None


def _names(given: Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _settings(given: Mapping[str, Any], table: Path) -> Settings:
    source = given.get("source", {})
    if not isinstance(source, Mapping) or source.keys() & {"kind", "path"}:
        raise SettingsError("The frame is the source, so source is a dict of keys other than kind and path.")
    try:
        return Settings.model_validate({**given, "source": {**source, "kind": "table", "path": table}})
    except ValidationError as error:
        raise SettingsError(first_fault(error)) from None


def _refuse_the_commands_folder(store: Store) -> None:
    """A trial must not become the release that a lab grades by."""
    current = next(newest_first(store), None)
    if current and read_json(current.file(RESULT))["release"]["settings"]["source"].get("path") != [FRAME]:
        raise SettingsError(
            f"{store.root} holds the releases of `vepcal run`. Give evaluate another data_dir."
        )


def _release(settings: Settings) -> Evaluation:
    outputs = Outputs(settings, plan(settings))
    _make(outputs)
    result, _ = publish(outputs)
    return read_release(Release(outputs.store, result.release.id))


def _selection(settings: Settings, wanted: Sequence[str], folder: Path) -> Evaluation:
    outputs = Outputs(settings, _needed(Outputs(settings, plan(settings)), wanted))
    result = strict_json(gathered(UNPUBLISHED, outputs, _make(outputs)))
    write_outputs(folder, outputs)
    return Evaluation(result, {name: (folder / name).read_bytes() for name in files_in(folder)})


def _needed(whole: Outputs, wanted: Sequence[str]) -> list[Step]:
    """The wanted steps and the cohort, with all that is upstream of them."""
    for key in wanted:
        if key not in whole.steps:
            raise SettingsError(
                f"select {key!r} is no asset.{did_you_mean(key, whole.steps)} "
                f"The assets are {', '.join(whole.steps)}."
            )
    ends = [VARIANTS, *wanted]
    return [
        step
        for key, step in whole.steps.items()
        if key in ends or any(whole.depends_on(end, key) for end in ends)
    ]


def _make(outputs: Outputs) -> list[CheckResult]:
    """Makes and checks each step once those before it have passed their blocking checks."""

    def make(step: Step) -> list[CheckResult]:
        outputs.materialize(step.key)
        return list(checked(outputs, step.key))

    graph = TopologicalSorter({key: step.upstream for key, step in outputs.steps.items()})
    graph.prepare()
    checks: dict[str, list[CheckResult]] = {}
    while keys := graph.get_ready():
        ready = [step for step in outputs.steps.values() if step.key in keys]
        checks |= {step.key: found for step, found in zip(ready, side_by_side(make, ready), strict=True)}
        graph.done(*keys)
    return [check for key in outputs.steps for check in checks[key]]
