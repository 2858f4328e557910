"""No option of `record` is dropped in silence."""

import resource
import shutil

from support import TestCase, compile_subject, events, functions, info, run


class Options(TestCase):
    def warnings(self, *options, **launching):
        said = self.record("-w", "hits", *options, compile_subject("story.c", "-O0"), 1, **launching).stderr
        return [line for line in said.splitlines() if "warning" in line]

    def test_the_last_of_two_values_wins_with_a_warning(self):
        for option, first, last, same in [
            ("--output", "a", "b", "b"), ("--depth", "4", "5", "05"), ("--ring", "1M", "2M", "2048k"),
            ("--max-size", "1G", "2G", "2GiB"), ("--backend", "auto", "mprotect", "mprotect"),
            ("--io-uring", "allow", "refuse", "refuse"), ("--alloc-size", "8", "16", "16:16"),
        ]:
            with self.subTest(option):
                warning, = self.warnings("--alloc", "main", option, first, option, last)
                self.assertRegex(warning, f"{option} .*'{last}' replaces '{first}'")
                self.assertEqual(self.warnings("--alloc", "main", option, last, option, same), [])
        self.assertEqual((info(self.folder / "b")["sealed"], (self.folder / "a").exists()), (True, False))

    def test_two_durations(self):
        absent = 2 ** 31 - 1
        said = self.record("-p", absent, "-p", absent, "--duration", 1, "--duration", 2, status=125).stderr
        self.assertRegex(said, "(?s)'2' replaces '1'.*there is no process")

    def test_an_option_that_does_nothing(self):
        for option, *rest in [("--in-place",), ("--alloc-size", "0:"), ("--depth", 8, "--count"),
                              ("--ring", "1M", "--count"), ("--max-size", "64K")]:
            with self.subTest(option):
                warning, = self.warnings(option, *rest, status=None)
                self.assertIn(option, warning)
        for options in (["--in-place", "--alloc", "main"], ["--ring", "1M", "--count", "--io"], ["--count", "--count"]):
            self.assertEqual(self.warnings(*options), [])

    def test_a_size_that_a_limit_lowers(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.assertEqual(self.warnings(preexec_fn=limit), [])
        for option in ("--max-size", "--ring"):
            warning, = self.warnings(option, "4M", preexec_fn=limit)
            self.assertRegex(warning, f"ulimit -f.*{option}")

    def test_ignores_add_up(self):
        self.record("-w", "job", "-w", "hits", "--ignore", "assign", "--ignore", "count",
                    compile_subject("story.c", "-O0"), "registered", 2)
        self.assertEqual(events(self.trace, "--kind", "read,write,update"), [])

    def test_debug_folders_add_up(self):
        for name in ("first", "empty", "last"):
            (self.folder / name).mkdir()
        shutil.copy(compile_subject("story.c", "-O0"), self.folder)
        run(["objcopy", "--only-keep-debug", "story", "first/story.debug"], cwd=self.folder)
        run(["objcopy", "--strip-all", "--add-gnu-debuglink=first/story.debug", "story"], cwd=self.folder)
        self.record("--debug-dir", "empty", "--debug-dir", "first", "--debug-dir", "last", "-w", "job.delta", "./story",
                    "values")
        self.assertEqual(functions(events(self.trace, "--kind", "write")[0])[0], "assign")
