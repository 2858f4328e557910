"""The commands in docs/fuzzing.md work as typed."""

import json
import re

from programs.case import ProgramTest
from support import BUILD, ROOT, needs_program, run
from support.process import TIMEOUT


class Guide(ProgramTest):
    @needs_program("afl-fuzz")
    def test_every_site_is_found(self):
        script = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/fuzzing.md").read_text(), re.DOTALL))
        (self.folder / "examples").symlink_to(ROOT / "examples")
        run(["sh", "-ec", f'PATH="{BUILD}:$PATH"\n{script}'], cwd=self.folder, timeout=4 * TIMEOUT,
            env={"AFL_NO_AFFINITY": "1", "AFL_NO_UI": "1"})
        self.check_trace("AFL++", ["device"])
        rows = json.loads(self.ichnaea("report", "--json").stdout)["rows"]
        self.assertEqual(len({row["line"] for row in rows}), 17)
        self.assertEqual(list((self.folder / "findings/default/crashes").glob("id*")), [])
