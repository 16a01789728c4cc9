"""Draws what staged_saxpy.py measured: plot_staged_saxpy.py curves.csv curves.svg"""

import csv
import sys

from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]

BYTES_PER_ELEMENT = 12


def main(table: str, picture: str) -> None:
    with open(table) as file:
        rows = list(csv.DictReader(file))
    panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for row in rows:
        flops_per_byte = 2 * int(row["rounds"]) / BYTES_PER_ELEMENT
        curve = panels.setdefault(row["compute warps"], {}).setdefault(row["form"], [])
        curve.append((flops_per_byte, float(row["percent of a copy"])))

    figure = Figure(figsize=(3 * len(panels), 3.4), layout="constrained")
    figure.suptitle(f"Staged saxpy, one block per SM, on an {rows[0]['gpu']}")
    for place, (warps, curves) in enumerate(panels.items()):
        axes = figure.add_subplot(1, len(panels), place + 1)
        for form, curve in curves.items():
            axes.plot(*zip(*curve), marker=".", label=form)
        axes.set(title=f"{warps} compute warps", xlabel="FLOP per byte", ylim=(0, 110))
        if place == 0:
            axes.set_ylabel("percent of a plain copy")
            axes.legend()
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
