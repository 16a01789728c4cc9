"""The Laplacians of specs/feeds by torch.compile and by the kernels of stencil_peers.cu."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy  # type: ignore[import-not-found, import-untyped, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
from feed_variants import ROOT

WEIGHTS = [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]
RADIUS = len(WEIGHTS) - 1
WIDTH, HEIGHT = 32, 16


def laplacian(field: Any) -> Any:
    padded = torch.nn.functional.pad(field, [RADIUS] * 2 * field.dim())
    result = field * (WEIGHTS[0] * field.dim())
    for axis in range(field.dim()):
        for step in [*range(-RADIUS, 0), *range(1, RADIUS + 1)]:
            starts = [RADIUS + step * (k == axis) for k in range(field.dim())]
            box = tuple(slice(at, at + n) for at, n in zip(starts, field.shape))
            result = result + WEIGHTS[abs(step)] * padded[box]
    return result


def by_hand(kind: str, field: Any) -> Callable[[], Any]:
    name = f"{kind}<{field.dim()}>"
    module = cupy.RawModule(
        code=Path(__file__).with_suffix(".cu").read_text(),
        options=("-std=c++17", f"-I{ROOT / 'specs' / 'feeds'}"),
        name_expressions=[name],
    )
    kernel, result = module.get_function(name), torch.empty_like(field)
    nz, ny, nx = (1, *field.shape)[-3:]
    grid = (-(-nx // WIDTH), -(-ny // HEIGHT), nz if kind == "plain" else 1)
    pointers = (cupy.int64(tensor.data_ptr()) for tensor in (field, result))
    params = (*pointers, *map(cupy.int32, (nz, ny, nx)))

    def launch() -> Any:
        kernel(grid, (WIDTH, HEIGHT), params)
        return result

    return launch


def stencil_peers(field: Any) -> dict[str, Callable[[], Any]]:
    compiled = torch.compile(laplacian, dynamic=False)
    peers = {
        "torch.compile": lambda: compiled(field),
        "plain CUDA": by_hand("plain", field),
        "tiled CUDA": by_hand("tiled", field),
    }
    expected = laplacian(field)
    for peer in peers.values():
        torch.testing.assert_close(peer(), expected, rtol=0, atol=1e-4)
    return peers
