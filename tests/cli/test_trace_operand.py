"""The trace as the last operand of each command that reads one."""

from support.recordings import ReadingTest
from support.running import LiveTest


class Operand(ReadingTest):
    def setUp(self):
        super().setUp()
        self.record_settings("-o", "bad.trace", overrun=True)
        self.record_settings("--changes")

    def test_it_means_what_the_option_does(self):
        for words in (["info"], ["log"], ["report"], ["show", "settings.name"], ["seal"],
                      ["export", "-f", "jsonl", "-o", "-"]):
            with self.subTest(words):
                expected = self.ichnaea(*words, "-i", "bad.trace").stdout
                self.assertEqual(self.ichnaea(*words, "bad.trace").stdout, expected)
                self.assertNotEqual(self.ichnaea(*words).stdout, expected)
        self.assertEqual(self.answer("races", "bad.trace")["races"], [])
        self.assertIn("read settings", self.ichnaea("check", "--learn", "bad.trace").stdout)
        for command in ("races", "check"):
            self.assertIn("absent.trace", self.ichnaea(command, "absent.trace", status=2).stderr)

    def test_wherever_it_stands(self):
        expected = self.ichnaea("log", "-i", "bad.trace", "--changes").stdout
        (self.folder / "-x").symlink_to("bad.trace")
        for words in (["bad.trace", "--changes"], ["--changes", "--", "-x"],
                      ["--changes", "-i./bad.trace", "bad.trace"]):
            self.assertEqual(self.ichnaea("log", *words, env={"POSIXLY_CORRECT": "1"}).stdout, expected)

    def test_shows_only_operand_is_an_object_though_a_file_has_its_name(self):
        expected = self.ichnaea("show", "settings").stdout
        (self.folder / "settings").symlink_to("bad.trace")
        self.assertEqual(self.ichnaea("show", "settings").stdout, expected)

    def test_mistakes(self):
        for words, complaint in [
            (["log", "-i", "ichnaea.trace", "bad.trace"], "was given both 'bad.trace' and 'ichnaea.trace'"),
            (["seal", "bad.trace", "ichnaea.trace"], "seal reads one trace"),
            (["log", ""], "empty name"),
            (["show", "bad.trace", "settings"], "the trace comes last, as in `ichnaea show settings bad.trace`"),
            (["show", "bad.trace"], "`ichnaea show OBJECT bad.trace`"),
            (["log", "settings"], "--object settings"),
        ]:
            with self.subTest(words):
                self.assertIn(complaint, self.ichnaea(*words, status=2).stderr)


class Control(LiveTest):
    def test_it_names_the_recording(self):
        recorder = self.start_recorded("obedient.c", "-w", "counter", "--paused", "-o", "live.trace")
        recorder.ask("count 2")
        self.ichnaea("control", "resume", "live.trace")
        recorder.ask("count 2")
        recorder.finish()
        self.trace = self.folder / "live.trace"
        self.assertEqual(self.written(), [3, 4])
