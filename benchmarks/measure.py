"""What a command costs."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

VEPCAL = Path(sys.executable).with_name("vepcal")


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s wall, {self.cpu:.2f} s CPU, {self.megabytes:,.0f} MB"


@cache
def compile_package() -> None:
    """As an install does. Else, where Python may not write bytecode, each run would compile the source."""
    compileall.compile_dir(Path(__file__).parents[1] / "vepcal_assets", quiet=1)


def measure(*command: str | Path) -> Cost:
    """Call it from a small process: a child's peak memory is never reported below its parent's."""
    compile_package()
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def forget_results(data: Path) -> None:
    """Keeps nothing of a data folder but downloads and Dagster's history."""
    for made in ("staging", "releases"):
        shutil.rmtree(data / made, ignore_errors=True)
    (data / "latest.json").unlink(missing_ok=True)


def typical(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))
