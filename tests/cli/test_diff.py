from support.recordings import OVERRUN, ReadingTest
from support import SUBJECTS, run


def actors(entries):
    return [(entry["kind"], entry["name"], entry["site"]["function"]) for entry in entries]


class Diff(ReadingTest):
    def test_names_the_new_writer(self):
        self.record_settings("-w", "table", "-o", "good")
        self.record_settings("-w", "table", "-o", "bad", overrun=True)
        found = self.answer("diff", "good", "bad", status=1)
        self.assertEqual(actors(found["only_bad"]), [("write", "settings.timeout", "set_name")])
        self.assertEqual(found["only_good"], [])
        self.assertRegex(self.ichnaea("diff", "bad", "good", status=1).stdout,
                         r"- write settings.timeout at set_name settings.c:\d+, 4 times\n +\| \*to\+\+")
        self.assertIn("No differences", self.ichnaea("diff", "good", "good").stdout)

    def test_a_rebuild_that_shifts_lines_is_no_difference(self):
        self.record_settings("-o", "good")
        shifted = self.folder / "shifted.c"
        shifted.write_text("int padding[999] = {1};\n" + (SUBJECTS / "settings.c").read_text().replace("{\n", "{\n\n"))
        run(["gcc", "-g", shifted, "-o", "shifted"], cwd=self.folder)
        self.record("-w", "settings", "-o", "same", "./shifted")
        self.assertTrue(self.answer("diff", "good", "same")["same"])
        self.record("-w", "settings", "-o", "bad", "./shifted", OVERRUN)
        self.assertEqual(actors(self.answer("diff", "good", "bad", status=1)["only_bad"]),
                         [("write", "settings.timeout", "set_name")])

    def test_names_a_skipped_fsync_and_its_caller(self):
        self.record_subject("journal.c", "--io", "-o", "good", arguments=["tmp-a1"])
        self.record_subject("journal.c", "--io", "-o", "bad", arguments=["tmp-b2", "careless"])
        found = self.answer("diff", "good", "bad", status=1)
        self.assertEqual((actors(found["only_good"]), found["only_bad"]), ([("syscall", "fsync", "flush")], []))
        self.assertRegex(self.ichnaea("diff", "good", "bad", status=1).stdout,
                         r"fsync at flush .*\n.*\n.* from commit ")

    def test_compares_only_what_both_recorded(self):
        self.record_settings("-o", "all")
        for option in ("--writes", "--count"):
            self.record_settings("-o", "less", option)
            self.assertIn("not compared", self.ichnaea("diff", "all", "less").stderr)

    def test_warns_of_an_incomplete_trace(self):
        self.record_settings("-o", "good")
        self.record_subject("busy.c", "-w", "queue", "--ring", "64K", "-o", "cut", arguments=[3000])
        self.assertIn("cut is incomplete", self.ichnaea("diff", "good", "cut", status=1).stderr)
        self.assertIn("absent", self.ichnaea("diff", "good", "absent", status=2).stderr)

    def failures(self, good, bad, status=1):
        for name, scene in (("good", good), ("bad", bad)):
            self.record_subject("failing.c", "--io", "--call", "look_up", "-o", name, arguments=[scene])
        found = self.answer("diff", "good", "bad", status=status)
        return {key: [(entry["name"], entry.get("failure")) for entry in found[key]]
                for key in ("only_good", "only_bad", "more_failures") if found[key]}

    def test_a_call_that_fails_in_one_run(self):
        self.assertEqual(self.failures("fine", "once"), {"only_bad": [("read", "EBADF")]})
        self.assertRegex(self.ichnaea("diff", "bad", "good", status=1).stdout, r"- syscall read \(EBADF\) at main")
        self.assertIn("(1 failed)", self.ichnaea("report", "-i", "bad").stdout)
        self.assertEqual(self.failures("fine", "errno"),
                         {"only_good": [("access", "ENOENT")], "only_bad": [("access", "ENOTDIR")]})
        self.assertEqual(self.failures("fine", "null"), {"only_bad": [("look_up", "NULL")]})
        self.assertEqual(self.failures("once", "twice", status=0), {"more_failures": [("read", "EBADF")]})

    def test_warns_of_recordings_that_were_not_alike(self):
        self.record_subject("failing.c", "-w", "successes", "-o", "good")
        for options, warning in [
            (["-w", "spare"], "only the bad trace has spare"), (["--call", "look_up"], "--call look_up"),
            (["--ignore", "look_up"], "--ignore look_up"), (["--paused"], "the bad trace was paused"),
            (["--depth", 2], "--depth 32 and 2"), (["--io"], "--io"), (["--no-values"], "--no-values"),
        ]:
            with self.subTest(options):
                self.record_subject("failing.c", "-w", "successes", "-o", "bad", *options)
                self.assertIn(warning, self.ichnaea("diff", "good", "bad", status=None).stderr)
                self.assertIn(warning, " ".join(self.answer("diff", "good", "bad", status=None)["warnings"]))
        self.record_subject("failing.c", "-w", "succ*", "--no-patch", "-o", "bad")
        self.assertEqual(self.ichnaea("diff", "good", "bad").stderr, "")
