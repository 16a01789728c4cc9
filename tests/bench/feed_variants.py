"""The examples' specs at the benchmark's shapes, each under several tiles and schedules."""

import copy
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Spec = dict[str, Any]
SGEMV_SHAPES = [(8192, 8192), (2048, 32768), (1048576, 64), (1000003, 67)]
SCHEDULES: dict[str, Spec] = {
    "dma64": {"bytes_per_thread": 64},
    "dma128": {"bytes_per_thread": 128},
    "own": {"specialized": False},
    "own-async": {"specialized": False, "engine": "cp.async"},
    "own-ring": {"specialized": False, "engine": "cp.async", "stages": 3},
    "async": {"engine": "cp.async", "bytes_per_thread": 256},
    "dma-groups": {"bytes_per_thread": 128, "stages": 2},
    "bulk-ring": {"engine": "bulk", "dma_warps": 1, "stages": 4},
    "async-groups": {"engine": "cp.async", "bytes_per_thread": 256, "stages": 2},
}


@dataclass
class Variant:
    problem: str
    label: str
    spec: Spec


def load(path: Path) -> Spec:
    spec: Spec = json.loads(path.read_text())
    spec["kernel"]["source"] = str(path.parent / spec["kernel"]["source"])
    return spec


def example(name: str) -> Spec:
    return load(ROOT / "specs" / "feeds" / f"{name}.json")


def varied(
    problem: str,
    shipped: Spec,
    shapes: list[tuple[list[list[int]], int, int]],
    schedules: list[str],
) -> Iterator[Variant]:
    """A shape is each feed's tile, the compute warps, and the steps per block or 0."""
    yield Variant(problem, "shipped", shipped)
    for (tiles, warps, chunk), name in itertools.product(shapes, schedules):
        spec = copy.deepcopy(shipped)
        spec.pop("schedule", None)
        spec["kernel"]["compute_warps"] = warps
        if chunk:
            spec["loop"].setdefault("walk", spec["loop"]["grid"][0])
            spec["loop"]["chunk"] = chunk
        else:
            spec["loop"] = {"grid": spec["loop"]["grid"]}
        for feed, tile in zip(spec["transfers"], tiles, strict=True):
            feed["tile"] = tile
            loads = feed["dst"] == "shared"
            stores = SCHEDULES["own"] | {"stages": 2 if "ring" in name else 1}
            feed["schedule"] = SCHEDULES[name] if loads else stores
            feed["group_per_stage"] = loads and "groups" in name
        tile_text = "x".join(map(str, tiles[0]))
        yield Variant(problem, f"{tile_text} warps={warps} chunk={chunk} {name}", spec)


def narrow_sgemv(side: str, columns: int) -> Spec:
    """The example for 67 columns, with every 67 replaced."""
    spec = example(f"sgemv_{side}_narrow")
    a, x = spec["transfers"]
    a["shape"], a["tile"] = [f"m * {columns}"], [a["tile"][0] // 67 * columns]
    if side == "n":
        x["shape"] = x["tile"] = [columns]
    else:
        spec["kernel"]["params"][0]["shape"] = [columns]
        spec["kernel"]["compute_warps"] = -(-2 * columns // 32)
    return spec


def sgemv_variants() -> Iterator[Variant]:
    for (m, n), side in itertools.product(SGEMV_SHAPES, "nt"):
        problem = f"sgemv_{side} {m} {n}"
        if n < 256:
            yield Variant(problem, "shipped", narrow_sgemv(side, n))
            continue
        shapes = [(16, 256, 2), (16, 256, 16), (8, 256, 8)]
        yield from varied(
            problem,
            example(f"sgemv_{side}"),
            [([[r, c], [c if side == "n" else r]], 4, k) for r, c, k in shapes],
            ["dma128", "own", "own-async", "async", "dma-groups"],
        )


def bag_variants(features: int) -> Iterator[Variant]:
    spec = example("embedding_bag")
    for feed in spec["transfers"]:
        feed["shape"][1] = feed["tile"][1] = features
    shapes = [([[16 * k, features], [k, features]], 2 * k, 0) for k in (1, 2)]
    schedules = ["dma128", "own", "own-async", "async"]
    yield from varied(f"embedding_bag {features}", spec, shapes, schedules)


def all_variants() -> Iterator[Variant]:
    yield from varied(
        "saxpy",
        example("saxpy"),
        [([[n]] * 3, warps, 0) for n, warps in [(512, 2), (1024, 4), (2048, 4)]],
        ["dma64", "dma128", "own", "async"],
    )
    yield from sgemv_variants()
    planes = [
        (16, 128, 4, 0),
        (32, 128, 4, 0),
        (32, 128, 8, 0),
        (32, 128, 4, 3),
        (64, 64, 4, 0),
    ]
    yield from varied(
        "stencil_2d",
        example("stencil_2d"),
        [([[y, x]] * 2, warps, k) for y, x, warps, k in planes],
        ["dma128", "own", "own-async", "async", "async-groups"],
    )
    planes = [(16, 64, 4, 256), (32, 64, 8, 256), (32, 128, 8, 256)]
    yield from varied(
        "stencil_3d",
        example("stencil_3d"),
        [([[1, y, x]] * 2, warps, k) for y, x, warps, k in planes],
        ["own", "own-ring", "async-groups", "bulk-ring"],
    )
    yield from varied(
        "fft_64",
        example("fft_64"),
        [([[rows, 64]] * 2, rows // 4, 0) for rows in (8, 16)],
        ["dma64", "own", "async"],
    )
    yield from bag_variants(64)
    yield from bag_variants(100)
