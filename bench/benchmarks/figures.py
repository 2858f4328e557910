"""A quantity measured over several rounds, and how it is printed."""

import math
import operator
import statistics
from dataclasses import dataclass, field
from typing import Callable, Iterable, Mapping, Optional, Sequence, TypeVar, Union

ABSENT = "n/a"
Found = TypeVar("Found")


def digits(number: float) -> str:
    """Three significant digits, with no exponent."""
    if number == 0:
        return "0"
    places = 2 - math.floor(math.log10(abs(number)))
    return f"{round(number, min(places, 4)) + 0.0:,.{min(max(places, 0), 4)}f}"


@dataclass
class Figure:
    """Arithmetic goes round by round, so that a ratio compares runs that were made side by side."""
    values: list[float] = field(default_factory=list)
    absence: str = ABSENT
    is_lower_bound: bool = False

    def combine(self, other: Union["Figure", float], how: Callable[[float, float], float]) -> "Figure":
        if not isinstance(other, Figure):
            other = Figure([other] * len(self.values))
        return Figure(list(map(how, self.values, other.values)), other.absence if self.values else self.absence,
                      self.is_lower_bound or other.is_lower_bound)

    def __add__(self, other: "Figure") -> "Figure":
        return self.combine(other, operator.add)

    def __sub__(self, other: "Figure") -> "Figure":
        return self.combine(other, operator.sub)

    def __mul__(self, other: Union["Figure", float]) -> "Figure":
        return self.combine(other, operator.mul)

    def __truediv__(self, other: Union["Figure", float]) -> "Figure":
        return self.combine(other, operator.truediv)

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def text(self, unit: str = "") -> str:
        """The median, then the least and the greatest."""
        if not self.values:
            return self.absence
        if self.is_lower_bound:
            return f"over {math.floor(self.median * 10) / 10:,g}{unit}"
        least, greatest = digits(min(self.values)), digits(max(self.values))
        return digits(self.median) + unit + (f" ({least} to {greatest})" if least != greatest else "")

    def count(self) -> str:
        return f"{round(self.median):,}" if self.values else self.absence

    def at_most(self, limit: Optional[float], unit: str = "") -> str:
        if limit is None:
            return ""
        return self.judge(operator.le, limit, f"≤ {limit:,g}{unit}")

    def at_least(self, limit: float, unit: str = "") -> str:
        return self.judge(operator.ge, limit, f"≥ {limit:,g}{unit}")

    def judge(self, holds: Callable[[float, float], bool], limit: float, target: str) -> str:
        if not self.values:
            return self.absence
        is_met = holds(self.median, limit) and not self.is_lower_bound
        return f"{target}: " + ("met" if is_met else "**missed**")


def geometric_mean(figures: Sequence[Figure]) -> Figure:
    """A run that was cut short has one value, which then stands for every round."""
    for figure in figures:
        if not figure.values:
            return figure
    rounds = max(len(figure.values) for figure in figures)
    means = [statistics.geometric_mean(figure.values[i % len(figure.values)] for figure in figures)
             for i in range(rounds)]
    return Figure(means, is_lower_bound=any(figure.is_lower_bound for figure in figures))


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Leaves out a row whose result, in the last cell, this machine cannot give."""
    present = [row for row in rows if row[-1] != ABSENT]
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *present])


def backend_table(heading: Sequence[str], found: Mapping[str, Found], rows: Callable[[Found], Iterable[Sequence[str]]],
                  common: Iterable[Sequence[str]] = ()) -> str:
    """Makes the rows from what each backend found, and sets like ones together. `common` rows need no backend."""
    merged = [[label, "", *cells] for label, *cells in common]
    for alike in zip(*map(rows, found.values())):
        merged += [[label, backend, *cells] for backend, (label, *cells) in zip(found, alike)]
    return table([heading[0], "backend", *heading[1:]], merged)
