"""Which of vepcal's steps share one op of Dagster's, and running those side by side."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from vepcal_assets.assets.step import Step
from vepcal_assets.config.settings import Settings

MOST_THREADS = 4  # each holds one analysis in memory


def batches(settings: Settings, steps: Sequence[Step]) -> dict[str, list[Step]]:
    """The steps of each op, by its name. An op makes one analysis for every predictor.

    Its steps are equally far down the graph, so none reads another, and a blocking check stops all that
    follows it. A cluster spreads ops over its workers, so there each step is an op.
    """
    predictors = set() if settings.cluster.broker else {predictor.name for predictor in settings.panel}
    depths: dict[str, int] = {}
    found: dict[str, list[Step]] = {}
    for step in steps:
        depth = depths[step.key] = max((depths[key] + 1 for key in step.upstream), default=0)
        if step.predictor in predictors and step.upstream and not step.live:
            name = f"{step.kind}_stage_{depth}"
        else:
            name = step.key.replace("/", "__")
        found.setdefault(name.replace("-", "_"), []).append(step)
    return found


def side_by_side[Made](work: Callable[[Step], Made], steps: Sequence[Step]) -> Iterator[Made]:
    """Each step's result, in order."""
    if len(steps) == 1:  # such as a download, which Ctrl+C could not stop in another thread
        yield work(steps[0])
        return
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MOST_THREADS)) as pool:
        yield from pool.map(work, steps)
