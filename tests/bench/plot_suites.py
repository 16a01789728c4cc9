"""Draws every job of the speed suites beside its peers: plot_suites.py figures.csv chart.svg

The table has the columns suite, job and ptxdma, and one more for each peer. Figures are percent of a plain copy, and
an empty cell means that the peer has none. The SVG is spelled out, which keeps it small and lets its colours follow
the reader's theme.
"""

import csv
import statistics
import sys
from html import escape
from itertools import accumulate
from pathlib import Path

OURS = "ptxdma"
ROW_HEIGHT, LABEL_WIDTH, FIGURE_WIDTH, TOP = 14, 150, 40, 64
PIXELS_PER_PERCENT, FULL_SCALE = 2.5, 104
PANEL_WIDTH = LABEL_WIDTH + FULL_SCALE * PIXELS_PER_PERCENT + FIGURE_WIDTH

# Each peer has a shape as well as a colour, and each colour stands out from both white and black.
MARKS = [
    '<circle r="3.4" fill="#d55e00"/>',
    '<path d="M0-4.4 4.4 0 0 4.4-4.4 0z" fill="#009e73"/>',
    '<path d="M-3-3h6v6h-6z" fill="#c4589a"/>',
    '<path d="M0-4 4 3.2h-8z" fill="#b08800"/>',
    '<path d="M0 4 4-3.2h-8z" fill="#8a6fe0"/>',
]
# The chart has its own background, since a page's theme may not be the one that the browser reports.
STYLE = """
text{font:11px sans-serif;fill:#24292f}.page{fill:#fff}.end{text-anchor:end}.mid{text-anchor:middle}
.bold{font-weight:bold}.grid{stroke:#888;stroke-opacity:.35}.bar{fill:#3b8eea;fill-opacity:.45}
@media(prefers-color-scheme:dark){text{fill:#d1d7e0}.page{fill:#0d1117}}
"""

Figures = dict[str, float]


def text(x: float, y: float, words: str, classes: str = "") -> str:
    styled = f' class="{classes}"' if classes else ""
    return f'<text x="{x:g}" y="{y + 4:g}"{styled}>{escape(words)}</text>'


def bar(x: float, y: float, width: float) -> str:
    return (
        f'<rect class="bar" x="{x:g}" y="{y - 5:g}" width="{width:.1f}" height="10"/>'
    )


def mark(peer: int, x: float, y: float) -> str:
    return f'<use href="#m{peer}" x="{x:.1f}" y="{y:g}"/>'


def row(
    y: float, label: str, figures: Figures, peers: list[str], weight: str = ""
) -> str:
    parts = [text(-6, y, label, f"end {weight}".strip())]
    if OURS in figures:
        parts.append(bar(0, y, figures[OURS] * PIXELS_PER_PERCENT))
        parts.append(
            text(
                FULL_SCALE * PIXELS_PER_PERCENT + 24,
                y,
                f"{figures[OURS]:.0f}",
                f"end {weight}".strip(),
            )
        )
    parts += [
        mark(k, figures[peer] * PIXELS_PER_PERCENT, y)
        for k, peer in enumerate(peers)
        if peer in figures
    ]
    return "".join(parts)


def geometric_means(jobs: dict[str, Figures], runners: list[str]) -> Figures:
    """Only of those that ran every job, since a mean of fewer would not compare."""
    complete = [
        name for name in runners if all(name in figures for figures in jobs.values())
    ]
    return {
        name: statistics.geometric_mean(figures[name] for figures in jobs.values())
        for name in complete
    }


def panel(suite: str, jobs: dict[str, Figures], peers: list[str]) -> list[str]:
    parts = [text(-6, -18, suite, "end bold")]
    for percent in range(0, 101, 25):
        x = percent * PIXELS_PER_PERCENT
        parts.append(
            f'<path class="grid" d="M{x:g}-9v{(len(jobs) + 1.7) * ROW_HEIGHT:g}"/>'
        )
        parts.append(text(x, -18, str(percent), "mid" if percent else ""))
    parts.append(
        row(0, "geometric mean", geometric_means(jobs, [OURS, *peers]), peers, "bold")
    )
    return parts + [
        row((k + 1.5) * ROW_HEIGHT, job, figures, peers)
        for k, (job, figures) in enumerate(jobs.items())
    ]


def legend_starts(peers: list[str]) -> list[int]:
    """Of each peer's entry, and of the space after the last."""
    return list(accumulate((36 + 6 * len(peer) for peer in peers), initial=280))


def legend(peers: list[str]) -> list[str]:
    parts = [
        text(10, 16, "Percent of a plain copy", "bold"),
        bar(180, 16, 24),
        text(210, 16, OURS),
    ]
    for k, x in enumerate(legend_starts(peers)[:-1]):
        parts += [mark(k, x, 16), text(x + 9, 16, peers[k])]
    return parts


def chart(suites: dict[str, dict[str, Figures]], peers: list[str]) -> str:
    width = max(len(suites) * PANEL_WIDTH, legend_starts(peers)[-1])
    height = TOP + (max(map(len, suites.values())) + 2) * ROW_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height}" viewBox="0 0 {width:g} {height}">',
        f"<style>{STYLE}</style>",
        "<defs>"
        + "".join(
            f'<g id="m{k}">{shape}</g>' for k, shape in enumerate(MARKS[: len(peers)])
        )
        + "</defs>",
        '<rect class="page" width="100%" height="100%" rx="6"/>',
        *legend(peers),
    ]
    for k, (suite, jobs) in enumerate(suites.items()):
        parts += [
            f'<g transform="translate({k * PANEL_WIDTH + LABEL_WIDTH:g} {TOP})">',
            *panel(suite, jobs, peers),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def main(table: str, picture: str) -> None:
    with open(table, newline="") as file:
        reader = csv.DictReader(file)
        peers = [
            name
            for name in reader.fieldnames or []
            if name not in ("suite", "job", OURS)
        ]
        suites: dict[str, dict[str, Figures]] = {}
        for line in reader:
            figures = {name: float(line[name]) for name in [OURS, *peers] if line[name]}
            suites.setdefault(line["suite"], {})[line["job"]] = figures
    if not suites or len(peers) > len(MARKS):
        sys.exit(f"{table}: give at least one job, and at most {len(MARKS)} peers")
    Path(picture).write_text(chart(suites, peers))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
