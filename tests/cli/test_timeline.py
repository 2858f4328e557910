"""--probe on real libraries, and how calls, probes and I/O reach each reading command."""

import fcntl
import json
import re
import shutil
import signal
import sqlite3
from pathlib import Path

from support import BUILD, TestCase, compile_subject, events, functions, ichnaea, info, run, skip
from support.running import AttachTest

BEHAVIOUR = Path(__file__).resolve().parents[1] / "behaviour"
SYSTEM_LIBRARIES = "/usr/lib/x86_64-linux-gnu"


def need_probe(file, name):
    if name not in ichnaea("probes", file, status=None).stdout:
        skip(f"{file} has no probe {name}")


def named_arguments(event):
    return {parameter["name"]: found for parameter, found in zip(event.get("parameters", []), event["args"])}


def glibc_with_probes():
    prefix = BUILD / "glibc-2.34"
    libraries = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    with open(BUILD / "glibc-2.34.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (libraries / "libc.so.6").exists():
            command = [shutil.which("micromamba") or skip("micromamba is not installed"), "create", "-qy", "-p", prefix]
            if run([*command, "-c", "conda-forge", "sysroot_linux-64=2.34"], status=None, timeout=600).returncode != 0:
                skip("micromamba could not fetch sysroot_linux-64=2.34")
    return libraries


class RealProbes(TestCase):
    def test_cpython_collections_behind_a_semaphore(self):
        need_probe("/usr/bin/python3", "python:gc__start")
        script = "import gc; gc.disable(); [gc.collect(generation) for generation in (1, 0, 1, 1)]"
        self.record("--probe", "python:gc__start", "/usr/bin/python3", "-c", script)
        self.assertIn("1011", "".join(str(event["args"][0]) for event in events(self.trace, "--kind", "probe")))

    def test_libstdcxx_throws(self):
        need_probe(f"{SYSTEM_LIBRARIES}/libstdc++.so.6", "libstdcxx:throw")
        self.record("--probe", "libstdcxx:throw", compile_subject(BEHAVIOUR / "call_left_by_exception.cc"))
        found = events(self.trace, "--kind", "probe")
        self.assertEqual(len(found), 16)
        for event in found:
            self.assertEqual(list(named_arguments(event)), ["exception", "type_info"])
            self.assertRegex(",".join(functions(event)), "__cxa_throw,thrower.*,passer.*,main")

    def test_glibc_allocator_and_jumps(self):
        libraries = glibc_with_probes()
        self.assertEqual(len(self.ichnaea("probes", "--json", libraries / "libc.so.6").stdout.splitlines()), 79)
        program = compile_subject("allocator_moods.c", f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2",
                                  f"-Wl,--disable-new-dtags,-rpath,{libraries}:{SYSTEM_LIBRARIES}")
        self.record("--probe", "libc:*", program, env={"GLIBC_TUNABLES": "glibc.malloc.tcache_count=5"}, status=134)
        fired = [(event["name"].removeprefix("libc:"), event) for event in events(self.trace, "--kind", "probe")]
        first, last = dict(reversed(fired)), dict(fired)
        for name, wanted in {"memory_tunable_tcache_count": {"value": 5, "previous": 7},
                             "memory_mallopt": {"parameter": -1, "value": 100000},
                             "memory_mallopt_trim_threshold": {"value": 100000, "previous": 131072},
                             "memory_malloc_retry": {"bytes": 1 << 60}, "memory_arena_retry": {"bytes": 1 << 60},
                             "memory_tcache_double_free": {"bin": 0}, "longjmp": {"value": 7},
                             "longjmp_target": named_arguments(last["longjmp"]),
                             "setjmp": {"target": last["longjmp"]["args"][2]}}.items():
            self.assertLessEqual(wanted.items(), named_arguments(last[name]).items(), name)
        for name in ("sbrk_more", "sbrk_less", "heap_new", "heap_more", "heap_less", "arena_new"):
            self.assertEqual(len(named_arguments(first[f"memory_{name}"])), 2, name)
            self.assertIn("grow_and_trim", functions(first[f"memory_{name}"]))
        self.assertEqual((named_arguments(last["pthread_create"]), len(last["pthread_create"]["args"])), ({}, 4))
        self.assertEqual(info(self.trace)["reasons"], [])


class Calls(TestCase):
    def test_the_graph_nests_accesses_in_calls(self):
        self.record("-w", "depth", "--call", "factorial", compile_subject(BEHAVIOUR / "call_and_return.c"))
        lines = self.ichnaea("log", "--graph", "--raw", "--from", 2, "--to", 10).stdout.splitlines()
        rows = [re.match(r" *\d+ +[\d.]+ +\d+  ( *)(\S+(?: factorial = \d+)?)", line).groups() for line in lines]
        self.assertEqual([indent + text for indent, text in rows],
                         ["factorial(n=3)", "  factorial(n=2)", "    factorial(n=1)", "      write",
                          "    } factorial = 1", "    write", "  } factorial = 2", "  write", "} factorial = 6"])

    def test_exceptions_without_the_shared_library(self):
        program = compile_subject(BEHAVIOUR / "call_left_by_exception.cc", "-static-libstdc++", "-static-libgcc")
        self.record("--call", "thrower", "--call", "passer", program)
        self.assertEqual([(event["name"], "unwound" in event) for event in events(self.trace, "--kind", "return")],
                         [(name, i % 3 != 0) for i in range(24) for name in ("thrower", "passer")])

    def test_every_function_of_a_shell_and_its_libc(self):
        script = 'f() { return 3; }; f; echo $? $(echo inner); eval "(" 2>&-; echo end'
        result = self.record("--depth", 2, "--call", "bash:*", "--call", "libc.so.6:*", "bash", "-c", script)
        self.assertEqual(result.stdout, "3 inner\nend\n")
        self.assertEqual(info(self.trace)["reasons"], [])
        found = events(self.trace, "--kind", "call,return")
        open_calls = []
        for event in (event for event in found if event["pid"] == found[0]["pid"]):
            if event["kind"] == "call":
                open_calls.append(event["name"])
            else:
                self.assertEqual(event["name"], open_calls.pop(), event["seq"])
        self.assertIn("exit", open_calls)
        self.assertLess(len(open_calls), 12)

    def test_calls_that_cannot_be_seen_are_owned_up_to(self):
        program = compile_subject("semaphored.c")
        self.assertIn("some calls were inlined", self.record("--call", "mix", program).stderr)
        self.assertNotIn("inlined", self.record("--call", "serve", program).stderr)
        self.assertIn("vDSO", self.record("--call", "gettimeofday", program, status=125).stderr)

    def test_no_patch_owns_up_to_its_traps(self):
        result = self.record("--no-patch", "--call", "sum", compile_subject(BEHAVIOUR / "call_and_return.c"))
        self.assertIn("Despite --no-patch", result.stderr)

    def test_ignored_functions_hide_their_calls_and_io(self):
        self.record("--io", "--call", "flush", "--ignore", "commit", compile_subject("journal.c", "-O1"), "file")
        self.assertEqual([event["name"] for event in events(self.trace)], ["openat"] * 2 + ["flush", "fsync", "flush"])


class Attached(AttachTest):
    def test_detach_restores_semaphores_and_code_while_a_call_is_open(self):
        target = self.start_subject("semaphored.c")
        before = target.ask("1")
        self.assertEqual(before.split()[0], "0")
        for _ in range(2):
            recorder = self.attach(target.pid, "--probe", "server:request", "--call", "serve", "--call", "fgets")
            self.assertEqual({target.ask(str(number)).split()[0] for number in range(20)}, {"1"})
            recorder.finish(signal.SIGINT)
            self.assertEqual(target.ask("1"), before)
            self.assertEqual([event["args"] for event in events(self.trace, "--kind", "probe")],
                             [[number] for number in range(20)])
            returns = events(self.trace, "--kind", "return", "--function", "serve")
            self.assertEqual([event["result"] for event in returns], [1] * 20)


class Readers(TestCase):
    NAMES = ["plugin:run", "plugin_run", "openat"]

    def setUp(self):
        super().setUp()
        library = compile_subject(BEHAVIOUR / "libraries/probed.c", "-shared", "-fPIC", name="libprobed.so")
        self.command = [compile_subject(BEHAVIOUR / "points_in_loaded_library.c"), library]
        self.record("--probe", "plugin:run", "--call", "plugin_run", "--io", *self.command)

    def test_report_and_exports_have_each_kind(self):
        texts = {"report": self.ichnaea("report").stdout}
        for form in ("json", "jsonl", "perfetto", "html"):
            self.ichnaea("export", "--format", form, "-o", form)
            texts[form] = (self.folder / form).read_text()
        self.ichnaea("export", "--format", "sqlite", "-o", "database")
        texts["sqlite"] = "".join(sqlite3.connect(self.folder / "database").iterdump())
        for form, text in texts.items():
            self.assertEqual([name for name in self.NAMES if name not in text], [], form)
        self.assertIn("traceEvents", json.loads(texts["perfetto"]))

    def test_equal_runs_do_not_differ(self):
        self.record("-o", "again", "--probe", "plugin:run", "--call", "plugin_run", "--io", *self.command)
        self.assertTrue(json.loads(self.ichnaea("diff", "--json", self.trace, "again").stdout)["same"])
