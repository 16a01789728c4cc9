"""Builds specs into cubins on all cores, and launches and times them on PyTorch tensors."""

import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy  # type: ignore[import-not-found, import-untyped, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
from feed_variants import ROOT, Spec

sys.path.append(str(ROOT / "docs" / "examples"))
from cupy_torch import grid_blocks  # type: ignore[import-not-found, unused-ignore]

ARCH = "sm_{}{}".format(*torch.cuda.get_device_capability())
COMPILERS = ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def execute(*command: str | Path) -> str:
    """At low priority, so that it cannot delay the launches being timed."""
    result = subprocess.run(
        ["nice", *command], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip())
    return result.stderr


class Built:
    """Making one touches no GPU, so any thread may."""

    def __init__(self, ptxdma: Path, spec: Spec, folder: Path) -> None:
        folder.mkdir()
        (folder / "spec.json").write_text(json.dumps(spec))
        execute(ptxdma, "gen", folder / "spec.json", "-o", folder, "--arch", ARCH)
        ptx = folder / f"{spec['name']}.ptx"
        self.manifest = json.loads(ptx.with_suffix(".manifest.json").read_text())
        self.cubin = ptx.with_suffix(".cubin")
        log = execute("ptxas", "-v", "-arch", ARCH, ptx, "-o", self.cubin)
        self.registers = int(re.findall(r"Used (\d+) registers", log)[0])

    def bound(
        self, tensors: dict[str, Any], sizes: dict[str, int]
    ) -> Callable[[], None]:
        module = cupy.RawModule(path=str(self.cubin))
        function = module.get_function(self.manifest["entry"])
        shared = self.manifest["shared_bytes"]
        function.max_dynamic_shared_size_bytes = shared
        values = {name: tensor.data_ptr() for name, tensor in tensors.items()} | sizes
        params = tuple(cupy.int64(values[p["name"]]) for p in self.manifest["params"])
        grid = (grid_blocks(self.manifest, sizes),)
        block = tuple(self.manifest["block"])

        def launch() -> None:
            function(grid, block, params, shared_mem=shared)

        return launch


def seconds(call: Callable[[], object]) -> float:
    """Of one of several calls back to back: the median of three rounds."""
    calls = 8
    rounds = []
    for _ in range(3):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        call()  # Keeps the GPU busy while the first timed call is on its way.
        start.record()
        for _ in range(calls):
            call()
        stop.record()
        stop.synchronize()
        rounds.append(start.elapsed_time(stop) / 1000 / calls)
    return float(statistics.median(rounds))


def copy_rate() -> float:
    """Bytes read and written per second by a plain copy."""
    source, target = torch.zeros((2, 1 << 28), dtype=torch.uint8, device="cuda")
    seconds(lambda: target.copy_(source))
    return 2 * (1 << 28) / seconds(lambda: target.copy_(source))
