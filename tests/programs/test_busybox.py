"""Debian's static, stripped busybox runs a script of pipelines as it does natively."""

import re
import shutil
from pathlib import Path

from programs.case import ProgramTest
from support import accesses, info, needs_program, on_each_backend, run, skip

SCRIPT = Path(__file__).parent / "subjects" / "pipelines.sh"
PROGRAMS_RUN = 50


@on_each_backend
class Busybox(ProgramTest):
    @needs_program("busybox")
    def test_a_script_of_pipelines(self):
        busybox = shutil.which("busybox")
        headers = run(["readelf", "-lSW", busybox]).stdout
        if "INTERP" in headers:
            skip("this busybox is not that of busybox-static")
        # It has no symbols, so the watch is on the start of its zeroed data, which libc uses as it starts.
        spec = "0x%x/1024" % int(re.search(r"\] \.bss +NOBITS +(\w+)", headers)[1], 16)
        command, options = [busybox, "sh", SCRIPT], {"cwd": self.folder, "env": {"BUSYBOX": busybox}}
        native = run(command, **options)
        self.assertIn("killed with 143\nstatus 7\ncaught\nfinished", native.stdout)
        self.assertEqual(run([*self.recorder(spec), *command], **options).stdout, native.stdout)
        self.assertGreaterEqual(len({event["pid"] for event in accesses(self.trace)}), PROGRAMS_RUN)
        self.check_trace("busybox, a script of pipelines", [spec])
        self.assertTrue(info(self.trace)["verified"])
