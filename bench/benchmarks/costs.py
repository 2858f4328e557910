"""The floor F, and tables of added costs as multiples of it."""

from typing import Callable, Mapping, NamedTuple, Optional

from .figures import Figure, backend_table
from .session import Numbers, Results, Session, subject


class Cost(NamedTuple):
    label: str
    added: Figure
    target: Optional[float] = None

    def row(self, unit: Figure, unit_name: str) -> list[str]:
        units = self.added / unit
        return [self.label, self.added.text(), units.text(), units.at_most(self.target, f" {unit_name}")]


def floor(session: Session) -> Numbers:
    return session.execute([subject("floor")]).numbers()


def floor_table(found: Mapping[str, Results], costs: Callable[[Results], list[Cost]]) -> str:
    """The results must hold the variant "floor"."""
    unit = next(iter(found.values()))["floor"]["ns"]
    return backend_table(["added cost of", "ns", "F", "target"], found,
                         lambda results: [cost.row(unit, "F") for cost in costs(results)],
                         [Cost("the floor: F, the unit", unit).row(unit, "F")])
