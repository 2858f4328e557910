"""The chart of whole runs, as SVG."""

import math
from typing import Mapping, Sequence
from xml.sax.saxutils import escape

from .figures import Figure, digits

COLOURS = ["#0b62a4", "#7db4dc", "#58a77c", "#e0a030", "#c5553d", "#8c8c8c"]
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 90, 70, 66, 11, 10


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {extra}>{escape(words.replace("`", ""))}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def bar_chart(title: str, groups: Mapping[str, Mapping[str, Figure]], series: Sequence[str]) -> str:
    """Ratios on a logarithmic axis that starts at 1."""
    greatest = max([2.0] + [figure.median for group in groups.values() for figure in group.values() if figure.values])

    def length(ratio: float) -> float:
        return (WIDTH - LEFT - RIGHT) * math.log(max(ratio, 1)) / math.log(greatest)

    bars = []
    y = TOP
    for name, group in groups.items():
        bars.append(text(LEFT - 8, y + BAR - 1, name, 'text-anchor="end" font-size="12"'))
        for column, colour in zip(series, COLOURS):
            figure = group.get(column, Figure())
            if figure.values:
                label = figure.text("×") if figure.is_lower_bound else digits(figure.median) + "×"
                bars.append(box(LEFT, y, max(length(figure.median), 1), BAR - 1, colour))
                bars.append(text(LEFT + length(figure.median) + 5, y + BAR - 2, label))
                y += BAR
        y += GAP

    frame = [box(0, 0, WIDTH, y + 24, "white"), text(LEFT, 22, title, 'font-size="14" font-weight="bold"')]
    for index, (column, colour) in enumerate(zip(series, COLOURS)):
        frame += [box(LEFT + 112 * index, 37, 10, 10, colour), text(LEFT + 112 * index + 14, 46, column)]
    for tick in (tick for tick in (1, 2, 5, 10, 20, 50, 100, 200) if tick <= greatest):
        frame += [box(LEFT + length(tick), TOP - 6, 1, y - TOP + 4, "#e4e4e4"),
                  text(LEFT + length(tick), y + 12, f"{tick}×", 'text-anchor="middle"')]
    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 24}" font-family="sans-serif" '
               f'font-size="10" role="img"><title>{escape(title)}</title>')
    return "\n".join([opening, *frame, *bars, "</svg>\n"])
