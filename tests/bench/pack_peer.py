"""Times torch.compile on the job of specs/halo_pack_26.json, inside a CUDA graph."""

import itertools
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]
from launcher import seconds

RADIUS = 3
CALLS = 50


def pack(grid: Any) -> Any:
    n = grid.shape[0] - 2 * RADIUS
    sides = [slice(RADIUS, 2 * RADIUS), slice(RADIUS, n + RADIUS), slice(n, n + RADIUS)]
    boxes = [box for box in itertools.product(range(3), repeat=3) if box != (1, 1, 1)]
    return torch.cat(
        [grid[sides[z], sides[y], sides[x]].flatten() for z, y, x in boxes]
    )


def microseconds(n: int) -> float:
    grid = torch.rand([n + 2 * RADIUS] * 3, dtype=torch.float64, device="cuda")
    compiled = torch.compile(pack, dynamic=False)
    compiled(grid)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS):
            compiled(grid)
    return 1e6 * seconds(graph.replay) / CALLS


if __name__ == "__main__":
    for size in (64, 256):
        print(f"n = {size}: {microseconds(size):.1f} us")
