"""%p in the name of a trace."""

import re

from support import RUNTIME, compile_subject, info, run
from support.running import AttachTest, LiveTest


class Names(LiveTest):
    def files(self):
        return {path.name for path in self.folder.iterdir()}

    def test_it_is_the_programs_id_and_the_summary_names_the_file(self):
        result = self.record("-o", "run-%p.trace", "--io", "sh", "-c", "echo $$")
        name = f"run-{result.stdout.strip()}.trace"
        self.assertEqual(self.files(), {name})
        self.assertRegex(result.stderr, rf"(?s) in {name}\n.*Next: ichnaea log (-i )?{name}\n")
        self.assertTrue(info(self.folder / name)["sealed"])

    def test_other_percent_signs(self):
        for pattern, name in [("100%", "100%"), ("a%%b%d", "a%%b%d"), ("%%p", "%p"), ("%p%%%p%x%", "{0}%{0}%x%")]:
            with self.subTest(pattern):
                pid = self.record("-o", pattern, "sh", "-c", "echo $$").stdout.strip()
                self.assertEqual(self.files(), {name.format(pid)})
                (self.folder / name.format(pid)).unlink()

    def test_a_program_that_has_the_runtime_injected(self):
        self.record("-o", "%p", "-w", "settings", compile_subject("settings.c", "-static"))
        name, = self.files()
        self.assertEqual(name, str(info(self.folder / name)["processes"][0]["pid"]))

    def test_a_trace_that_cannot_be_made_keeps_the_program_from_running(self):
        said = self.record("-o", "absent/%p", "touch", "ran", status=125).stderr
        self.assertRegex(said, r"absent/\d+")
        self.assertEqual(self.files(), set())

    def test_a_bare_preload(self):
        program = compile_subject("awkward_names.cc", "-O0")
        run([program], cwd=self.folder, env={"LD_PRELOAD": str(RUNTIME), "ICHNAEA_OUTPUT": "bare-%p-%%"})
        name, = self.files()
        self.assertEqual(name, f"bare-{info(self.folder / name)['processes'][0]['pid']}-%")

    def test_a_hunt_leaves_one_trace(self):
        program = compile_subject("repeated.c")
        for how, status in (("crash", 0), ("pass", 1)):
            said = self.ichnaea("hunt", "--runs", 4, "-o", "hunt-%p", program, how, status=status).stdout
            name, pid = re.search(r"The last trace is (hunt-(\d+))\.", said).groups()
            self.assertEqual(self.files(), {name, "runs"})
            self.assertEqual(info(self.folder / name)["processes"][0]["pid"], int(pid))
            (self.folder / name).unlink()
        self.assertIn("in the file's name", self.ichnaea("hunt", "-o", "%p/a", program, status=2).stderr)

    def test_a_hunt_into_a_folder_with_a_percent_sign(self):
        (self.folder / "100%").mkdir()
        said = self.ichnaea("hunt", "--runs", 1, "-o", "100%%/%p", "true", status=1).stdout
        kept, = (self.folder / "100%").iterdir()
        self.assertIn(f"The last trace is 100%/{kept.name}.", said)


class Attached(AttachTest):
    def test_an_earlier_trace_of_the_process_is_kept(self):
        target = self.start_subject("obedient.c")
        for _ in range(2):
            self.record("-p", target.pid, "-w", "counter", "--duration", "1ms", "-o", "%p.trace")
        self.assertEqual({path.name for path in self.folder.iterdir()},
                         {f"{target.pid}.trace", f"{target.pid}.trace.old"})
