"""Times the example kernels beside their peers: feeds.py build/ptxdma results.csv"""

import csv
import math
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from feed_variants import Variant, all_variants
from launcher import COMPILERS, Built, copy_rate, seconds
from stencil_peers import laplacian, stencil_peers

BAGS = {"bags": 65536, "rows": 4194304}


@dataclass
class Problem:
    """The last tensor is the result. It starts as zeros."""

    tensors: dict[str, Any]
    sizes: dict[str, int]
    compulsory_bytes: int
    expected: Any
    peers: dict[str, Callable[[], object]]


def random(*shape: int) -> Any:
    return torch.rand(shape, device="cuda") - 0.5


def saxpy() -> Problem:
    n = 1 << 26
    a, x, y = random(1), random(n), random(n)
    peers: dict[str, Callable[[], object]] = {"PyTorch": lambda: y.add_(x, alpha=0.5)}
    return Problem({"a": a, "x": x, "y": y}, {"n": n}, 12 * n, a * x, peers)


def sgemv(m: int, n: int, transposed: bool) -> Problem:
    a = random(m, n)
    matrix = a.t() if transposed else a
    x, y = random(matrix.shape[1]), random(matrix.shape[0])
    tensors = {"a": a, "x": x, "y": y}
    peers: dict[str, Callable[[], object]] = {"cuBLAS": lambda: y.addmv_(matrix, x)}
    return Problem(tensors, {"m": m, "n": n}, 4 * (m * n + m + n), matrix @ x, peers)


def stencil(sizes: dict[str, int]) -> Problem:
    field = random(*sizes.values())

    tensors = {"field": field, "result": torch.empty_like(field)}
    compulsory_bytes = 8 * math.prod(sizes.values())
    return Problem(
        tensors, sizes, compulsory_bytes, laplacian(field), stencil_peers(field)
    )


def fft() -> Problem:
    batch = 1 << 19
    signal = random(batch, 64, 2)
    points = torch.view_as_complex(signal)
    tensors = {"signal": signal, "spectrum": torch.empty_like(signal)}
    expected = torch.view_as_real(torch.fft.fft(points))
    peers: dict[str, Callable[[], object]] = {"cuFFT": lambda: torch.fft.fft(points)}
    return Problem(tensors, {"batch": batch}, 1024 * batch, expected, peers)


def embedding_bag(features: int) -> Problem:
    bags = BAGS["bags"]
    table = random(BAGS["rows"], features)
    ids = torch.randint(BAGS["rows"], (bags, 16), dtype=torch.int32, device="cuda")
    offsets = torch.arange(0, 16 * bags, 16, dtype=torch.int32, device="cuda")

    def peer() -> Any:
        return torch.nn.functional.embedding_bag(
            ids.view(-1), table, offsets, mode="sum"
        )

    tensors = {"table": table, "ids": ids, "sums": random(bags, features)}
    return Problem(
        tensors, BAGS, 4 * bags * (17 * features + 16), peer(), {"PyTorch": peer}
    )


def gather_rate(ptxdma: Path, problem: Problem, folder: Path) -> float:
    """Of a move that gathers an embedding bag's rows and writes them all out."""
    count, features = problem.tensors["ids"].numel(), problem.tensors["table"].shape[1]
    index = {"buffer": "ids", "dtype": "i32", "extent": BAGS["rows"]}
    move = {"dtype": "f32", "shape": [count, features], "dst": "out"}
    transfer = move | {"src": {"buffer": "table", "index": index}}
    built = Built(ptxdma, {"name": "gather", "transfers": [transfer]}, folder)
    tensors = problem.tensors | {"out": random(count, features)}
    return float(4 * count * (2 * features + 1) / seconds(built.bound(tensors, {})))


PROBLEMS: dict[str, Callable[..., Problem]] = {
    "saxpy": saxpy,
    "sgemv_n": lambda m, n: sgemv(m, n, transposed=False),
    "sgemv_t": lambda m, n: sgemv(m, n, transposed=True),
    "stencil_2d": lambda: stencil({"ny": 8192, "nx": 8192}),
    "stencil_3d": lambda: stencil({"nz": 512, "ny": 512, "nx": 512}),
    "fft_64": fft,
    "embedding_bag": embedding_bag,
}


def checked_rate(problem: Problem, built: Built) -> float:
    launch = built.bound(problem.tensors, problem.sizes)
    result = list(problem.tensors.values())[-1].zero_()
    launch()
    error = float(
        (result - problem.expected).abs().max() / problem.expected.abs().max()
    )
    if not error < 1e-3:
        raise RuntimeError(f"wrong by {error:.2g} of the largest value")
    return problem.compulsory_bytes / seconds(launch)


def main(ptxdma: Path, table: Any, folder: Path) -> int:
    builds: dict[str, list[tuple[Variant, Future[Built]]]] = {}
    for number, variant in enumerate(all_variants()):
        future = COMPILERS.submit(Built, ptxdma, variant.spec, folder / str(number))
        builds.setdefault(variant.problem, []).append((variant, future))
    copy = copy_rate()
    print(f"{torch.cuda.get_device_name()}: percent of a copy at {copy / 1e9:.0f} GB/s")
    table.writerow(["problem", "kernel", "percent of a copy", "registers"])
    failures = 0
    for name, variants in builds.items():
        kind, *shape = name.split()
        problem = PROBLEMS[kind](*map(int, shape))
        rates = {}
        for variant, future in variants:
            try:
                rate = rates[variant.label] = checked_rate(problem, future.result())
                table.writerow(
                    [
                        name,
                        variant.label,
                        f"{100 * rate / copy:.1f}",
                        future.result().registers,
                    ]
                )
            except RuntimeError as error:
                failures += 1
                print(f"FAILED {name}, {variant.label}: {str(error)[:200]}")
        peers = {
            peer: problem.compulsory_bytes / seconds(call)
            for peer, call in problem.peers.items()
        }
        if kind == "embedding_bag":
            peers["a gather"] = gather_rate(ptxdma, problem, folder / name)
        table.writerows(
            [name, peer, f"{100 * rate / copy:.1f}", ""] for peer, rate in peers.items()
        )
        best = sorted(rates, key=rates.__getitem__)[-1:]
        shown = {
            label: rates[label] for label in ["shipped", *best] if label in rates
        } | peers
        figures = "; ".join(
            f"{label} {100 * rate / copy:.0f}" for label, rate in shown.items()
        )
        print(f"{name:22} {figures}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        open(sys.argv[2], "w", buffering=1) as file,
    ):
        sys.exit(main(Path(sys.argv[1]).resolve(), csv.writer(file), Path(scratch)))
