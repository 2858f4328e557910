"""A run that recorded nothing costs no earlier trace, and a recorder that is killed leaves no false verdict."""

import os
import resource
import signal
import subprocess

from support import ICHNAEA, RUNTIME, compile_subject, info, run
from support.running import LiveTest, wait_until

FILE, OLD = "ichnaea.trace", "ichnaea.trace.old"


class RotationTest(LiveTest):
    def record_good(self, *options):
        self.record("-w", "hits", *options, compile_subject("story.c", "-O0"), 3)
        return self.trace.read_bytes()

    def record_two(self):
        return {OLD: self.record_good(), FILE: self.record_good("--count")}


class Rotation(RotationTest):
    def test_a_name_that_never_turns_up(self):
        before = self.record_two()
        for options in (["-w", "hist"], ["-q", "-w", "hist"], ["--call", "cuont"], ["--alloc", "absent"]):
            said = self.record(*options, compile_subject("story.c"), 3, status=125).stderr
            self.assertIn(f"{FILE} is still the trace of an earlier run", said)
            self.assertEqual(self.folder_contents(), before)

    def test_its_crash_is_still_reported(self):
        before = self.record_two()
        self.assertIn("died of SIGSEGV", self.record("-w", "hist", compile_subject("dying.c"), "fault",
                                                     status=125).stderr)
        self.assertEqual(self.folder_contents(), before)

    def test_other_failures(self):
        before = self.record_two()
        library = compile_subject("named_plugin.c", "-shared", "-fPIC", "-Wl,-soname,libgone.so", name="libgone.so")
        for arguments in ([compile_subject("lingering.c", "-Wl,--no-as-needed", library)], ["-p", 2 ** 31 - 1],
                          ["-w", "job.absent", compile_subject("story.c")], ["sh", "-c", f": >{FILE}"]):
            self.record(*arguments, status=125)
            self.assertEqual(self.folder_contents(), before)

    def test_a_run_that_found_one_of_two_names_is_kept(self):
        before = self.record_two()
        self.record("-w", "hits", "-w", "hist", compile_subject("story.c", "-O0"), 3, status=125)
        self.assertEqual((self.folder_contents()[OLD], info(self.trace)["complete"]), (before[FILE], False))

    def test_an_object_that_was_never_touched_is_a_result(self):
        before = self.record_two()
        self.record("-w", "buffer", compile_subject("story.c"), 3)
        self.assertEqual((self.folder_contents()[OLD], info(self.trace)["specs"]), (before[FILE], ["buffer"]))

    def test_a_run_that_succeeds_with_nothing_takes_the_name_but_is_never_kept(self):
        good = self.record_good()
        self.assertIn(f"The earlier trace is now in {OLD}", self.record("true", 1).stderr)
        self.assertIn(f"an older trace is still in {OLD}", self.record("true", 2).stderr)
        self.assertEqual(info(self.trace)["command"], ["true", "2"])
        self.assertEqual({FILE: self.record_good(), OLD: good}, self.folder_contents())

    def test_a_bare_preload(self):
        def preload(*arguments, **options):
            return run([compile_subject("story.c", "-O0"), *arguments], cwd=self.folder,
                       env={"LD_PRELOAD": str(RUNTIME)}, **options)

        before = self.record_two()
        result = preload("registered", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertIn("not recording", result.stderr)
        self.assertEqual(self.folder_contents(), before)
        for scene in ("1", "1", "registered"):
            preload(scene)
            self.assertEqual((sorted(self.folder_contents()), self.folder_contents()[OLD]), ([FILE, OLD], before[FILE]))


class KilledRecorder(RotationTest):
    def kill_while_running(self, *options):
        # The raw trace keeps its full size, and contents() reads all of it.
        recorder = self.start(ICHNAEA, "record", "--max-size", "16M", *options, compile_subject("dying.c"), "none",
                              "later").await_ready()
        self.assertTrue(info(self.trace)["running"])
        os.kill(recorder.pid, signal.SIGKILL)
        recorder.finish(status=-signal.SIGKILL)
        wait_until(lambda: not info(self.trace)["running"], "the program has ended")

    def test_with_a_name_still_unfound(self):
        before = self.record_two()
        for _ in range(2):
            self.kill_while_running("-w", "countre")
            self.assertIn("before it had found every name", " ".join(info(self.trace)["reasons"]))
            self.assertEqual((self.folder / OLD).read_bytes(), before[FILE])
        self.record("-w", "hist", "true", status=125)
        self.assertEqual(self.folder_contents(), before)

    def test_with_something_recorded(self):
        self.record_two()
        self.kill_while_running("-w", "counter")
        self.assertTrue(info(self.trace)["complete"])
        self.record_good()
        self.assertEqual((sorted(self.folder_contents()), info(self.folder / OLD)["specs"]), ([FILE, OLD], ["counter"]))

    def test_at_each_step(self):
        """What is left is the last trace, or the new one with a true verdict; and the next run finds its way."""
        killer = compile_subject("killed_at_step.c", "-shared", "-fPIC", name="killer.so")
        before = self.record_two()
        outcomes = set()
        for step in range(1, 200):
            for path in self.folder.iterdir():
                path.unlink()
            for name, data in before.items():
                (self.folder / name).write_bytes(data)
            result = self.record("-w", "hits", "--max-size", "1M", compile_subject("story.c", "-O0"), 5, status=None,
                                 env={"LD_PRELOAD": str(killer), "AT_STEP": str(step)},
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            if result.returncode == 0:
                break
            self.assertEqual(result.returncode, 137, result)
            wait_until(lambda: '"running":true' not in self.ichnaea("info", "--json", status=None).stdout,
                       "the program has ended")
            left = self.folder_contents()
            facts = info(self.trace) if left.get(FILE) not in (None, b"", before[FILE]) else None
            ran = facts is not None and facts["objects"] != []
            outcomes.add("unborn" if facts is None else "sealed" if facts["sealed"] else "raw" if ran else "empty")
            # The recorder may die between its answers for two modules, which the verdict must then say.
            unanswered = ran and facts["reasons"] and all("had ended" in reason for reason in facts["reasons"])
            self.assertEqual(facts is not None and facts["complete"], ran and not unanswered, (step, facts))
            self.record("-w", "hist", "true", status=125)
            now = {name: data for name, data in self.folder_contents().items() if not name.startswith(".")}
            self.assertEqual(now, {FILE: left[FILE], OLD: before[FILE]} if ran else before, step)
        self.assertEqual((result.returncode, outcomes), (0, {"unborn", "empty", "raw", "sealed"}))
