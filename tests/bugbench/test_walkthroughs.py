"""Runs the commands of the manual's pages on symptoms, and finds in their output each line that a page shows."""

import os
import re

from support import BUILD, ROOT, TestCase, events, functions, run


def steady(line):
    """Leaves out spacing, and what differs between runs or compilers: folders, addresses, times, threads and large
    counts."""
    line = re.sub(r"""(?<=[ "])/\S*/""", "", line)
    line = re.sub(r"0x[0-9a-f]{9,}|\[[\d.]+ [num]?s\]|(?<=thread )\d+", "N", line)
    return " ".join(re.sub(r"\d+\.\d{6} +\d+|\b\d[\d,]{3,}", "N", line).split())


def without_numbers(line):
    """Among threads, every number varies except those of source lines."""
    return re.sub(r"(?<![:\d])\d+", "N", steady(line)).replace("(N time)", "(N times)")


class Walkthroughs(TestCase):
    def follow(self, page, *titles, is_racy=False):
        """Follows the sections with those titles, or the whole page. In a racy run, either thread may come first."""
        for folder in ("examples", "bugbench"):
            (self.folder / folder).symlink_to(ROOT / folder)
        text = (ROOT / "docs" / page).read_text()
        text = "".join(text.split(f"\n## {title}\n")[1].split("\n## ")[0] for title in titles) or text
        sessions = "".join(re.findall(r"(?s)```console\n(.*?)```", text))
        steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions)
        self.assertGreaterEqual(len(steps), 3)
        reduce = without_numbers if is_racy else steady
        for command, shown in steps:
            result = run(["bash", "-c", f"exec 2>&1; {command}"], status=None, cwd=self.folder,
                         env={"PATH": f"{BUILD}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8"})
            self.assertNotIn(result.returncode, (2, 125, 126, 127), result)
            printed = (list if is_racy else iter)(map(reduce, result.stdout.splitlines()))
            for line in shown.splitlines():
                if line.strip() not in ("", "..."):
                    self.assertTrue(reduce(line) in printed, f"`{line}` is missing or out of order in {result}")

    def test_crashes(self):
        self.follow("crashes.md")

    def test_wrong_value(self):
        self.follow("wrong-values.md", "Find who wrote it")

    def test_use_after_free(self):
        self.follow("wrong-values.md", "A value on the heap changes for no reason")
        self.assertEqual([functions(event)[0] for event in events(self.trace, "--freed")], ["run_timers"])
        self.assertIn("FAILED", self.record("--alloc", "session_open", "--in-place", "./sessions", status=1).stdout)
        self.assertEqual([event["id"] for event in events(self.trace, "--function", "run_timers")], [1302])

    def test_missing_fsync(self):
        self.follow("wrong-values.md", "Compare a bad run with a good one")

    def test_threads(self):
        self.follow("threads.md", is_racy=True)

    def test_secrets(self):
        self.follow("secrets.md")
        self.ichnaea("check", "--policy", "key.policy", status=1)
