"""Runs the commands of docs/walkthroughs.md, and finds in their output each line that the page shows."""

import os
import re
import shutil

from support import BUILD, ROOT, TestCase, events, functions, run

PAGE = (ROOT / "docs/walkthroughs.md").read_text()


def steady(line):
    """Leaves out spacing, and what differs between runs or compilers: times, threads and large counts."""
    return " ".join(re.sub(r"\d+\.\d{6} +\d+|\b\d[\d,]{3,}", "N", line).split())


class Walkthroughs(TestCase):
    def follow(self, title):
        shutil.copytree(ROOT / "bugbench/programs", self.folder, dirs_exist_ok=True)
        section = PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]
        sessions = "".join(re.findall(r"(?s)```console\n(.*?)```", section))
        steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions)
        self.assertGreaterEqual(len(steps), 3)
        for command, shown in steps:
            result = run(["bash", "-c", f"exec 2>&1; {command}"], status=None, cwd=self.folder,
                         env={"PATH": f"{BUILD}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"})
            self.assertNotIn(result.returncode, (2, 125, 126, 127), result)
            printed = map(steady, result.stdout.splitlines())
            for line in shown.splitlines():
                if line.strip() not in ("", "..."):
                    self.assertTrue(steady(line) in printed, f"`{line}` is missing or out of order in {result}")

    def test_heap_overflow(self):
        self.follow("`free` aborts")

    def test_use_after_free(self):
        self.follow("A session expires for no reason")
        self.assertEqual([functions(event)[0] for event in events(self.trace, "--freed")], ["run_timers"])
        self.assertIn("FAILED", self.record("--alloc", "session_open", "--in-place", "./sessions", status=1).stdout)
        self.assertEqual([event["id"] for event in events(self.trace, "--function", "run_timers")], [1302])

    def test_missing_fsync(self):
        self.follow("Acknowledged records are lost")
