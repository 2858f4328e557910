"""What is asked of the trace of every real program."""

import re
from pathlib import Path
from typing import Any, Sequence

from support import ACCESS_KINDS, BUILD, ICHNAEA, TestCase, has_pkeys, info, run
from support.process import TIMEOUT

ROWS = BUILD / "programs"  # of the table in docs/programs.md
THREADS_REASON = "The mprotect backend cannot see other threads' accesses"


def count_kernel_accesses(trace: Path) -> int:
    script = """ "$0" log --json -i "$1" | { grep -cF '"via":"syscall:' || true; } """
    return int(run(["bash", "-o", "pipefail", "-c", script, ICHNAEA, trace], timeout=3 * TIMEOUT).stdout)


class ProgramTest(TestCase):
    def recorder(self, *specs: str) -> list[object]:
        return [ICHNAEA, "record", "-o", self.trace, *(word for spec in specs for word in ("-w", spec)), "--"]

    def check_trace(self, title: str, specs: Sequence[str], threaded: bool = False,
                    static: Sequence[str] = ()) -> dict[str, Any]:
        """Only threads under mprotect, and the named static programs, excuse an incomplete trace."""
        facts = info(self.trace)
        self.write_row(title, specs, facts)
        self.assertEqual(facts["backend"], "pkey" if has_pkeys() else "mprotect")
        self.assertEqual(facts["lost"], 0)
        used = {found["name"] for found in facts["objects"] if found["reads"] + found["writes"] + found["updates"]}
        self.assertEqual(used, set(specs))
        excuses = [f"ran {program}, which could not be traced" for program in static]
        if threaded and not has_pkeys() and any(reason.startswith(THREADS_REASON) for reason in facts["reasons"]):
            excuses += [THREADS_REASON, "unseen change"]  # writes that slipped through are found later
        self.assertEqual([reason for reason in facts["reasons"] if not any(part in reason for part in excuses)], [])
        self.assertEqual(facts["complete"], not facts["reasons"])
        return facts

    def write_row(self, title: str, specs: Sequence[str], facts: dict[str, Any]) -> None:
        counts = [facts["kinds"][kind] for kind in ACCESS_KINDS]
        by_kernel = count_kernel_accesses(self.trace)
        numbers = [*counts, sum(counts) - by_kernel, by_kernel, facts["kinds"]["unseen"]]
        cells = [title, ", ".join(f"`{spec}`" for spec in specs), *(f"{number:,}" for number in numbers),
                 "yes" if facts["complete"] else "no"]
        ROWS.mkdir(exist_ok=True)
        (ROWS / (re.sub(r"\W+", "-", title) + ".row")).write_text(f"| {' | '.join(cells)} |\n")
