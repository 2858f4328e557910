"""Under any resource limit `record` works, or says which limit to raise; and it never leaves a false verdict."""

import os
import resource
import shutil

from support import ICHNAEA, RUNTIME, TestCase, compile_subject, info, run, skip

UNUSED_USER = 54321
MIB = 1 << 20


def limited(which, size):
    return {"preexec_fn": lambda: resource.setrlimit(which, (size, size))}


class Limits(TestCase):
    def sweep(self, flag, which, sizes, *options, command=ICHNAEA, program=None, **launching):
        statuses = set()
        for size in sizes:
            if run([command, "--version"], status=None, **limited(which, size)).returncode != 0:
                continue
            self.trace.unlink(missing_ok=True)
            result = run([command, "record", "-w", "hits", *options, program or compile_subject("story.c", "-O0"), 3],
                         status=None, cwd=self.folder, **limited(which, size), **launching)
            statuses.add(result.returncode)
            with self.subTest(size=size):
                self.assertIn(result.returncode, (0, 125), result)
                self.assertNotRegex(result.stderr, "GLib|ERROR|warning")
                self.assertEqual(f"raise `ulimit {flag}`" in result.stderr, result.returncode == 125, result)
                if result.returncode == 0 or (self.trace.exists() and info(self.trace)["complete"]):
                    self.assertEqual([(each["writes"], each["type"]) for each in info(self.trace)["objects"]],
                                     [(3, "long int")])
        self.assertEqual(statuses, {0, 125})

    def test_address_space(self):
        self.sweep("-v", resource.RLIMIT_AS, [*range(8 * MIB, 56 * MIB, MIB), 128 * MIB, 1024 * MIB])

    def test_a_program_that_fails_under_a_limit_is_told_that_it_shared_it(self):
        for program, status in [("true", 0), ("false", 1)]:
            said = self.record("-q", program, status=status, **limited(resource.RLIMIT_AS, 1024 * MIB)).stderr
            self.assertEqual("less memory than it has natively" in said, status != 0)

    def test_debug_info_that_is_too_large_to_unpack(self):
        shutil.copy(compile_subject("story.c", "-O0"), self.folder)
        run(["objcopy", "--dump-section", ".debug_str=strings", "story"], cwd=self.folder)
        os.truncate(self.folder / "strings", 60 * MIB)
        run(["objcopy", "--update-section", ".debug_str=strings", "story"], cwd=self.folder)
        run(["objcopy", "--compress-debug-sections", "story"], cwd=self.folder)
        self.sweep("-v", resource.RLIMIT_AS, [56 * MIB, 512 * MIB], program="./story")

    def test_data(self):
        self.sweep("-d", resource.RLIMIT_DATA, [*range(2 * MIB, 48 * MIB, 2 * MIB), 128 * MIB], "--live")

    def test_descriptors(self):
        self.sweep("-n", resource.RLIMIT_NOFILE, range(4, 24), "--live")

    def test_stack(self):
        self.sweep("-s", resource.RLIMIT_STACK, [size << 10 for size in (64, 128, 192, 256, 512)])

    def test_processes(self):
        if os.geteuid() != 0:
            skip("needs root, to be a user with no other processes")
        self.folder.chmod(0o777)
        command, _, program = (shutil.copy(file, self.folder)
                               for file in (ICHNAEA, RUNTIME, compile_subject("story.c", "-O0")))
        self.sweep("-u", resource.RLIMIT_NPROC, range(1, 10), "--live", command=command, program=program,
                   user=UNUSED_USER)


class FailingExec(TestCase):
    def test_the_cause_and_the_remedy(self):
        busy = shutil.copy(compile_subject("story.c"), self.folder)
        with open(busy, "ab"):
            if run(["sh", "-c", busy], status=None).returncode == 126:
                self.assertIn("whatever is writing it", self.record(busy, status=126).stderr)
        orphan = compile_subject("story.c", "-Wl,--dynamic-linker=/no/such/ld.so")
        self.assertIn("dynamic linker", self.record(orphan, status=127).stderr)
        self.assertFalse(self.trace.exists())
