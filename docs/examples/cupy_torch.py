"""Launches a generated kernel on PyTorch tensors through CuPy, from the PTX and the manifest alone.

ptxdma gen specs/hwc_to_chw.json -o out
python3 cupy_torch.py out/hwc_to_chw.ptx
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

SKIPPED = 77


def evaluate(expression: int | str, sizes: dict[str, int]) -> int:
    """A manifest's expression: a sum of products, with no parentheses."""
    total = 0
    for term in str(expression).replace(" ", "").replace("-", "+-1*").split("+"):
        if term:
            factors = term.split("*")
            total += math.prod(sizes[f] if f in sizes else int(f) for f in factors)
    return total


def grid_blocks(manifest: dict[str, Any], sizes: dict[str, int]) -> int:
    if "grid" in manifest:
        return int(manifest["grid"][0])
    blocks = 0
    for share in manifest["grid_shares"]:
        tiles = math.prod(
            -(-max(0, evaluate(axis["extent"], sizes)) // axis["tile"])
            for axis in share["axes"]
        )
        blocks += -(-tiles // share["tiles_per_block"])
    return max(1, blocks)


class Kernel:
    """Nothing checks the arguments: the tensors must be laid out as the spec says."""

    def __init__(self, ptx: Path) -> None:
        self.manifest = json.loads(ptx.with_suffix(".manifest.json").read_text())
        self.module = cupy.RawModule(path=str(ptx))
        self.function = self.module.get_function(self.manifest["entry"])
        self.function.max_dynamic_shared_size_bytes = self.manifest["shared_bytes"]

    def launch(self, tensors: dict[str, Any], sizes: dict[str, int]) -> None:
        """Queues the kernel on PyTorch's current stream."""
        values = {name: tensor.data_ptr() for name, tensor in tensors.items()} | sizes
        params = self.manifest["params"]
        with cupy.cuda.Stream.from_external(torch.cuda.current_stream()):
            self.function(
                (grid_blocks(self.manifest, sizes),),
                tuple(self.manifest["block"]),
                tuple(cupy.int64(values[param["name"]]) for param in params),
                shared_mem=self.manifest["shared_bytes"],
            )


def main(ptx: Path) -> int:
    if not torch.cuda.is_available():
        print("skipped: PyTorch finds no GPU")
        return SKIPPED
    n = 37
    with torch.cuda.stream(torch.cuda.Stream()):
        frames = torch.randint(256, (n, 224, 224, 3), dtype=torch.uint8, device="cuda")
        planes = torch.empty((n, 3, 224, 224), dtype=torch.uint8, device="cuda")
        kernel = Kernel(ptx)
        kernel.launch({"frames": frames, "planes": planes}, {"n": n})
        right = torch.equal(planes, frames.permute(0, 3, 1, 2))
    print("the result is right" if right else "the result is WRONG")
    return 0 if right else 1


if __name__ == "__main__":
    try:
        import cupy  # type: ignore[import-not-found, import-untyped, unused-ignore]
        import torch  # type: ignore[import-not-found, unused-ignore]
    except ImportError as error:
        print(f"skipped: {error}")
        sys.exit(SKIPPED)
    sys.exit(main(Path(sys.argv[1])))
