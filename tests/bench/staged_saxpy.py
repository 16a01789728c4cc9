"""CudaDMA's microbenchmark, with one block per SM: staged_saxpy.py build/ptxdma curves.csv"""

import csv
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from feed_variants import ROOT, load
from launcher import ARCH, COMPILERS, Built, copy_rate, execute, seconds

FOLDER = ROOT / "tests" / "bench"
FORMS = ["specialized", "unspecialized", "cuda::pipeline"]
COMPUTE_WARPS = [16, 8, 4, 2]
ROUNDS = [1, 8, 16, 32, 48, 64, 96, 128, 192, 256]
CELLS = 4096
STEPS = 96


def build(ptxdma: Path, form: str, warps: int, folder: Path) -> Built:
    spec = load(FOLDER / "staged_saxpy.json")
    spec["loop"]["chunk"] = STEPS
    spec["kernel"]["compute_warps"] = warps
    spec["schedule"] |= {"specialized": form == "specialized", "dma_warps": 4}
    built = Built(ptxdma, spec, folder)
    if form == "cuda::pipeline":
        # It takes the same launch as the unspecialized kernel, whose cubin it replaces.
        shape = [f"-DTHREADS={32 * warps}", f"-DCELLS={CELLS}", f"-DCHUNK={STEPS}"]
        source = FOLDER / "pipelined_saxpy.cu"
        execute("nvcc", "-cubin", "-arch", ARCH, *shape, source, "-o", built.cubin)
    return built


def main(ptxdma: Path, table: Any, folder: Path) -> None:
    builds = {
        (form, warps): COMPILERS.submit(
            build, ptxdma, form, warps, folder / f"{k}_{warps}"
        )
        for warps in COMPUTE_WARPS
        for k, form in enumerate(FORMS)
    }
    n = torch.cuda.get_device_properties(0).multi_processor_count * STEPS * CELLS
    x, y, total = torch.rand((3, n), device="cuda")
    copy = copy_rate()
    table.writerow(["gpu", "form", "compute warps", "rounds", "percent of a copy"])
    print(f"Percent of a copy at {ROUNDS} multiply-adds per element")
    for (form, warps), future in builds.items():
        curve = []
        for rounds in ROUNDS:
            launch = future.result().bound(
                {"x": x, "y": y, "sum": total}, {"n": n, "rounds": rounds}
            )
            total.zero_()
            curve.append(round(100 * 12 * n / seconds(launch) / copy, 1))
            left = 0.5**rounds
            if not torch.allclose(total, left * y + 2 * (1 - left) * x, atol=1e-5):
                raise RuntimeError(
                    f"{form} with {warps} warps is wrong at {rounds} rounds"
                )
            table.writerow(
                [torch.cuda.get_device_name(), form, warps, rounds, curve[-1]]
            )
        print(
            f"{warps:2} warps {form:15}",
            *(f"{percent:3.0f}" for percent in curve),
            flush=True,
        )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        open(sys.argv[2], "w", buffering=1) as file,
    ):
        main(Path(sys.argv[1]).resolve(), csv.writer(file), Path(scratch))
