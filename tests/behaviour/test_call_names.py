"""The call that the program made is named even by a single frame, with and without glibc's debug symbols."""

import json
import re
from pathlib import Path

from driver import Behaviour
from support import TestCase, accesses, functions, on_each_backend, run

CALLS = {"read", "recv", "send", "write"}


def call_named(function):
    return re.sub(r"^_+(GI_+)?(libc_)?", "", function)


@on_each_backend
class CallNames(TestCase):
    def setUp(self):
        super().setUp()
        self.program, = Behaviour("cancellable_call_is_named.c").command

    def libc_without_debug_symbols(self):
        """A copy with another build id, which no debug file matches."""
        libc = Path(re.search(r"=> (\S*/libc\.so\S*)", run(["ldd", self.program]).stdout)[1])
        build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", run(["readelf", "-n", libc]).stdout)[1])
        (self.folder / libc.name).write_bytes(libc.read_bytes().replace(build_id, build_id[::-1]))
        return {"LD_LIBRARY_PATH": str(self.folder)}

    def check_names(self, variables):
        self.record("-w", "buffer", "--depth", 1, self.program, env=variables)
        self.assertEqual({call_named(",".join(functions(event))) for event in accesses(self.trace)}, CALLS)
        self.record("-w", "buffer", "--count", self.program, env=variables)
        rows = json.loads(self.ichnaea("report", "--json", "--by", "site").stdout)["rows"]
        self.assertEqual({row["function"] for row in rows}, {"exchange"})
        self.assertEqual({name for row in rows for name in row["via"]},
                         {"syscall:read", "syscall:recvfrom", "syscall:sendto", "syscall:write"})

    def test_with_the_installed_libc(self):
        self.check_names({})

    def test_with_a_stripped_libc(self):
        self.check_names(self.libc_without_debug_symbols())
