"""What is asked of the trace of every real program."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Sequence

from support import ACCESS_KINDS, BUILD, ICHNAEA, TestCase, accesses, has_pkeys, info, run
from support.process import TIMEOUT

ROWS = BUILD / "programs"  # of the table in docs/programs.md


def count_kernel_accesses(trace: Path) -> int:
    script = """ "$0" log --json -i "$1" | { grep -cF '"via":"syscall:' || true; } """
    return int(run(["bash", "-o", "pipefail", "-c", script, ICHNAEA, trace], timeout=3 * TIMEOUT).stdout)


class BackendTest(TestCase):
    """It records with the backend that `record` chooses, unless `on_each_backend` names one."""

    def row_title(self, title: str) -> str:
        return f"{title}, `--backend {self.backend}`" if self.backend == "mprotect" and has_pkeys() else title

    def check_backend(self, facts: dict[str, Any]) -> None:
        self.assertEqual(facts["backend"], self.backend or ("pkey" if has_pkeys() else "mprotect"))


class ProgramTest(BackendTest):
    def recorder(self, *specs: str, options: Sequence[object] = ()) -> list[object]:
        return [ICHNAEA, "record", "-o", self.trace, *self.backend_options, *options,
                *(word for spec in specs for word in ("-w", spec)), "--"]

    def check_trace(self, title: str, specs: Sequence[str]) -> dict[str, Any]:
        facts = info(self.trace)
        self.write_row(self.row_title(title), specs, facts)
        self.check_backend(facts)
        self.assertEqual(facts["lost"], 0)
        used = {found["name"] for found in facts["objects"] if found["reads"] + found["writes"] + found["updates"]}
        self.assertEqual(used, set(specs))
        self.assertEqual((facts["reasons"], facts["complete"]), ([], True))
        return facts

    def threads_by_object(self) -> list[set[int]]:
        threads = defaultdict(set)
        for event in accesses(self.trace):
            threads[event["id"]].add(event["tid"])
        return list(threads.values())

    def write_row(self, title: str, specs: Sequence[str], facts: dict[str, Any]) -> None:
        counts = [facts["kinds"][kind] for kind in ACCESS_KINDS]
        by_kernel = count_kernel_accesses(self.trace)
        numbers = [*counts, sum(counts) - by_kernel, by_kernel, facts["kinds"]["unseen"]]
        cells = [title, ", ".join(f"`{spec}`" for spec in specs), *(f"{number:,}" for number in numbers),
                 "yes" if facts["complete"] else "no"]
        ROWS.mkdir(exist_ok=True)
        (ROWS / (re.sub(r"\W+", "-", title) + ".row")).write_text(f"| {' | '.join(cells)} |\n")
