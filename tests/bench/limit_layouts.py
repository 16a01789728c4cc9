"""Prints a suite of layouts that the memory holds back, each several times larger than the L2 cache."""

import itertools
import json
from collections.abc import Iterator
from typing import Any

Spec = dict[str, Any]
View = dict[str, Any]

M = 1 << 20
DTYPES = {1: "u8", 2: "f16", 4: "f32", 8: "f64", 16: "c128"}


def spec(
    name: str, width: int, shape: list[int], src: View, dst: View, **more: Any
) -> Spec:
    views = {"src": {"buffer": "src", **src}, "dst": {"buffer": "dst", **dst}}
    transfer = {"dtype": DTYPES[width], "shape": shape, **views, **more}
    return {"name": name, "transfers": [transfer]}


def index(extent: int, axis: int = 0, dtype: str = "i32") -> View:
    return {"index": {"buffer": "ids", "dtype": dtype, "extent": extent, "axis": axis}}


def both_ways(
    names: tuple[str, str], label: str, width: int, shape: list[int], view: View
) -> Iterator[Spec]:
    yield spec(f"{names[0]}_{label}", width, shape, view, {})
    yield spec(f"{names[1]}_{label}", width, shape, {}, view)


def width_of(*lengths: int) -> int:
    return max(w for w in (1, 2, 4) if all(n % w == 0 for n in lengths))


def rows() -> Iterator[Spec]:
    """Random rows of a table of 1 GiB, named by their bytes."""
    aligned = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
    for row in (*aligned, 12, 24, 48, 96, 100, 160, 192, 250, 520, 1001):
        width = width_of(row)
        shape = [min(3 * M, 256 * M // row), row // width]
        table = index(1024 * M // row)
        yield from both_ways(("gather", "scatter"), str(row), width, shape, table)


def slices() -> Iterator[Spec]:
    """Stretches at a pitch, named by their bytes, the pitch and the first byte."""
    for row, pitch, start in (
        *((1, 2, 0), (3, 4, 0), (4, 8, 0), (4, 12, 0), (4, 32, 0), (4, 64, 0)),
        *((4, 128, 0), (4, 260, 0), (8, 1000, 0), (12, 16, 0), (16, 48, 0)),
        *((24, 100, 0), (32, 64, 0), (32, 96, 0), (32, 128, 0), (32, 512, 0)),
        *((60, 64, 0), (64, 128, 0), (64, 128, 32), (64, 192, 0), (64, 256, 0)),
        *((64, 1088, 0), (96, 128, 0), (100, 128, 0), (100, 300, 0), (128, 256, 0)),
        *((128, 256, 64), (128, 160, 0), (128, 1152, 0), (246, 256, 0), (246, 416, 0)),
        *((250, 270, 0), (256, 384, 0), (256, 416, 0), (256, 320, 0), (256, 2304, 0)),
        *((500, 1100, 0), (512, 1024, 0), (1000, 1500, 0), (2050, 3000, 0)),
    ):
        width = width_of(row, pitch, start)
        count = min(256 * M // min(pitch, row + 64), 2048 * M // pitch)
        view = {"array": [count, pitch // width], "start": [0, start // width]}
        label = f"{row}_of_{pitch}_at_{start}"
        yield from both_ways(
            ("read", "write"), label, width, [count, row // width], view
        )


def tables() -> Iterator[Spec]:
    """Indices whose rows are near each other, named by a row's bytes and a table's KiB."""
    for row in (4, 24, 128):
        for kib in (16, 1024, 16384):
            extent = kib * 1024 // row
            for label, count in (("all", extent), ("quarter", extent // 4)):
                shape = [256 * 1024 // kib, count, row // 4]
                name = f"{row}_in_{kib}_{label}"
                table = index(extent, axis=1)
                yield from both_ways(("pick", "place"), name, 4, shape, table)
    for row in (16, 64, 256):
        for kib in (64, 8192, 32768, 65536, 131072):
            shape = [min(8 * M, 256 * M // row), row // 4]
            yield spec(f"lookup_{row}_in_{kib}", 4, shape, index(kib * 1024 // row), {})


if __name__ == "__main__":
    for each in itertools.chain(rows(), slices(), tables()):
        print(json.dumps(each))
