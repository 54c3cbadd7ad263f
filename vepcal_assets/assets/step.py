"""An asset as plain Python, and the staged outputs of a plan of them. Dagster comes in `pipeline`."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from vepcal_assets.checks.check import Check, Verdict
from vepcal_assets.config.declared import declared_files, declared_values
from vepcal_assets.config.settings import Settings
from vepcal_assets.errors import VepcalError
from vepcal_assets.storage import staging
from vepcal_assets.storage.models import Columns, Model
from vepcal_assets.storage.staging import Output, Staged
from vepcal_assets.storage.store import Store, fingerprint, library_versions, step_code_version


@dataclass(frozen=True)
class Step:
    key: str  # such as "revel/calibration"
    description: str
    build: Callable[[Inputs], Output]
    settings: Settings  # from `declare`. The files that they name are part of the fingerprint too
    result: type[Model]
    tables: Mapping[str, Columns]  # the first is the one that the UI describes
    upstream: tuple[str, ...] = ()
    checks: Sequence[Check] = ()
    # What checks may ask for by name, besides the tables and the result's fields.
    subjects: Mapping[str, Callable[[Outputs], Any]] = field(default_factory=dict)
    live: bool = False  # depends on something outside, so it is built afresh in every run
    past: Callable[[Inputs], str | None] | None = None  # the id of an earlier release that it reads

    def __post_init__(self) -> None:
        known = {*self.subjects, *self.tables, *self.result.model_fields}
        for check in self.checks:
            if unknown := set(check.subjects) - known:
                raise TypeError(f"{self.key} has no {sorted(unknown)} for its check {check.name}.")

    @property
    def predictor(self) -> str:
        """Its predictor's name; empty for an asset that serves them all."""
        return self.key.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return self.key.rpartition("/")[2]

    @cached_property
    def version(self) -> str:
        """Changes with the code that steps can use, and with any declared setting."""
        return fingerprint(self.key, step_code_version(), library_versions(), declared_values(self.settings))

    @cached_property
    def files(self) -> tuple[Path, ...]:
        return declared_files(self.settings)


class Inputs:
    """All that a builder may read: its declared settings, and the outputs upstream of it."""

    def __init__(self, step: Step, outputs: Outputs) -> None:
        self.settings, self.store, self.cache_if_down = step.settings, outputs.store, outputs.cache_if_down
        self._step, self._outputs = step, outputs

    def __getitem__(self, key: str) -> Staged:
        if not self._outputs.depends_on(self._step.key, key):
            raise KeyError(f"{self._step.key} reads {key}, which is not upstream of it.")
        return self._outputs[key]

    def __contains__(self, key: str) -> bool:
        return self._outputs.depends_on(self._step.key, key)

    def verdicts(self, key: str) -> Iterator[tuple[Check, Verdict]]:
        """The checks of an asset upstream. A builder that reads them must declare their bounds."""
        if not self[key].skipped:
            yield from self._outputs.verdicts(key)


class Outputs:
    """The staged outputs that a plan calls for. It remembers what it read, so make one for each task."""

    def __init__(self, settings: Settings, steps: Sequence[Step], *, cache_if_down: bool = True) -> None:
        self.settings = settings
        self.store = Store(settings.data_dir)
        self.steps = {step.key: step for step in steps}
        self.cache_if_down = cache_if_down
        self._current: dict[str, Staged] = {}

    def __getitem__(self, key: str) -> Staged:
        """A step's output, refused by name unless it and all before it match today's inputs."""
        if key not in self._current:
            found = staging.look_up(self.store, key, self._recipe(key))
            if isinstance(found, str):
                raise VepcalError(f"{key} is {found}. Materialize it first, as with `vepcal run`.")
            self._current[key] = found
        return self._current[key]

    def depends_on(self, key: str, other: str) -> bool:
        upstream = self.steps[key].upstream
        return other in upstream or any(self.depends_on(parent, other) for parent in upstream)

    def materialize(self, key: str) -> Staged:
        """Builds and stores a step's output, unless the stored one was made from the same things."""
        step, recipe = self.steps[key], self._recipe(key)
        found = staging.look_up(self.store, key, recipe)
        if step.live or isinstance(found, str):
            output = step.build(Inputs(step, self))
            if not (output.skipped or isinstance(output.result, step.result)):
                raise TypeError(f"{key} does not make the {step.result.__name__} that it declares.")
            if self._recipe(key) != recipe:
                raise VepcalError(f"An input file of {key} changed while it was being read. Run again.")
            name = fingerprint(recipe, output.result) if step.live else recipe
            found = staging.save(self.store, key, output, step.tables, recipe=recipe, fingerprint=name)
        self._current[key] = found
        return found

    def verdicts(self, key: str, only: Collection[str] | None = None) -> Iterator[tuple[Check, Verdict]]:
        """Runs a step's checks on its staged output."""
        step, staged = self.steps[key], self[key]

        @cache
        def subject(name: str) -> Any:
            if name in step.subjects:
                return step.subjects[name](self)
            return staged.table(name) if name in step.tables else getattr(staged.result(step.result), name)

        for check in () if staged.skipped else step.checks:
            if only is None or check.name in only:
                yield check, check.assertion(*map(subject, check.subjects), **check.bounds)

    def _recipe(self, key: str) -> str:
        step = self.steps[key]
        upstream = [self[name].fingerprint for name in step.upstream]
        past = step.past(Inputs(step, self)) if step.past else None
        return fingerprint(step.version, upstream, self.store.checksums(step.files), past)
