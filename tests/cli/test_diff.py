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
