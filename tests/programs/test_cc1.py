"""GCC's cc1, as Debian ships it, against a hardware watchpoint."""

from programs.case import ProgramTest
from programs.compiler import cc1_command
from support.watchpoints import FIXED_LAYOUT, count_natively, has_watchpoints, locate
from support import events, functions, info, run, skip


class Cc1(ProgramTest):
    def test_the_output_is_the_native_one(self):
        command = cc1_command(self.folder)
        run(command, cwd=self.folder)
        (self.folder / "some.s").rename(self.folder / "native.s")
        run([*self.recorder("input_location"), *command], cwd=self.folder)
        self.assertEqual((self.folder / "some.s").read_text(), (self.folder / "native.s").read_text())
        self.assertTrue(self.check_trace("cc1 `-O2`", ["input_location"])["verified"])
        writes = events(self.trace, "--kind", "write", "--to", 200)
        self.assertTrue(writes)
        for event in writes:
            self.assertIn("main", functions(event))

    def compare_with_hardware(self, size, *options):
        if not has_watchpoints():
            skip("no hardware watchpoints")
        command = cc1_command(self.folder, size)
        expected = count_natively(command, *locate(command[0], "input_location"), cwd=self.folder)
        self.assertGreater(expected[1], size)
        run([*FIXED_LAYOUT, *self.recorder("input_location", options=options), *command], cwd=self.folder)
        kinds = info(self.trace)["kinds"]
        writes = kinds["write"] + kinds["update"]
        self.assertEqual((kinds["read"] + writes, writes), expected)

    def test_the_counts_are_the_hardware_s(self):
        self.compare_with_hardware(400)

    def test_the_counts_are_the_hardware_s_without_patching(self):
        self.compare_with_hardware(40, "--no-patch")
