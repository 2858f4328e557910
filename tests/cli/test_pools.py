"""--allocator and --deallocator: their syntax, and functions as compilers, libraries and processes have them."""

import signal

from support import TestCase, accesses, compile_subject, events, functions, info, run, value
from support.running import AttachTest

BY_NAME = ["--allocator", "slab_get(size=bytes)", "--deallocator", "slab_put(block=chunk)"]
BY_POSITION = ["--allocator", "slab_get(size=3)", "--deallocator", "slab_put(block=2)"]
PARAMETERS = r"1: slab \(struct slab \*\), 2: tag \(int\), 3: bytes \(size_t\), 4: load \(double\)"


def history(trace):
    return [(value(event["new"]), event.get("freed", False)) for event in accesses(trace)]


class Builds(TestCase):
    def check(self, program, *options, site="from_slab"):
        self.record("--alloc", site, *options, "--", program)
        self.assertEqual([event["size"] for event in events(self.trace, "--kind", "watch")], [48, 48])
        self.assertEqual(history(self.trace), [(1, False), (2, True)])
        facts = info(self.trace)
        self.assertTrue(facts["complete"] and facts["verified"])

    def test_spellings(self):
        for allocator in ("slab_get(size=bytes)", " slab_get ( size = 3 , ) ", "slab_get(size=48 bytes)",
                          "slab_get(size=0x30 bytes)", "slab_get(size=tag * bytes)", "slab_get(size=2*48 bytes)",
                          "slab_get(pool=slab, size=bytes)", "slabs.c:slab_get(size=3)", "slab_g*(size=3)",
                          "slab_get(size=wanted)"):
            with self.subTest(allocator):
                self.check(compile_subject("slabs.c"), "--allocator", allocator, *BY_NAME[2:])

    def test_a_position_needs_only_a_symbol(self):
        self.check(compile_subject("slabs.c", "-g0"), *BY_POSITION)

    def test_the_allocator_may_be_the_site(self):
        self.check(compile_subject("slabs.c"), *BY_NAME, site="slab_get")

    def test_clones(self):
        program = compile_subject("slabs.c", "-O3", "-DLINKAGE=static")
        self.assertIn("slab_get.constprop", run(["nm", program]).stdout)
        self.check(program, *BY_NAME)
        self.check(program, *BY_POSITION)

    def test_clang_changes_the_parameters(self):
        self.check(compile_subject("slabs.c", "-DLINKAGE=static", compiler="clang"), *BY_NAME)

    def test_a_library(self):
        library = compile_subject("slabs.c", "-DLIBRARY", "-shared", "-fPIC", name="libslabs.so")
        self.check(compile_subject("slabs.c", "-DUSER", library), *BY_NAME)

    def test_without_a_deallocator_a_block_ends_when_it_is_reused(self):
        self.record("--alloc", "from_slab", *BY_NAME[:2], "--", compile_subject("slabs.c"))
        steps = events(self.trace, "--kind", "watch,unwatch")
        self.assertEqual([event["kind"] for event in steps][:3], ["watch", "unwatch", "watch"])
        self.assertEqual(functions(steps[1])[0], "slab_get")
        self.assertEqual(events(self.trace, "--freed"), [])

    def test_inlined_calls_are_told(self):
        program = compile_subject("slabs.c", "-DKEEP=__attribute__((always_inline)) inline")
        result = self.record("--alloc", "from_slab", *BY_NAME, "--", program, status=None)
        self.assertIn("some calls were inlined", result.stderr)
        self.assertRegex(" ".join(info(self.trace)["reasons"]), "inlined copy of slab_get ran")


class Refusals(TestCase):
    def refuse(self, option, text, pattern, *flags):
        program = compile_subject("slabs.c", *flags)
        result = self.record("--alloc", "from_slab", option, text, "--", program, status=125)
        self.assertRegex(" ".join(result.stderr.split()), pattern)

    def test_syntax(self):
        for text, pattern in {
            "slab_get": r"as in 'slab_get\(size=ARG\)'",
            "slab_get()": r"as in 'slab_get\(size=ARG\)'",
            "slab_get(bytes)": "needs a key",
            "slab_get(bytes=3)": "the keys are size, block and pool",
            "slab_get(size=3": "must end with the",
            "slab_get size=3": "in one pair of brackets",
            "slab_get(size=)": "needs a parameter's name",
            "slab_get(size=0)": "count from 1",
            "slab_get(size=-1)": "not '-1'",
            "slab_get(size=bytes+8)": r"not 'bytes\+8'",
            "slab_get(size=1*2*3)": "is not a size",
            "slab_get(size=0 bytes)": "at least 1 byte",
            "slab_get(size=99999999999999999999 bytes)": "less than 4 GiB",
            "slab_get(size=3, size=3)": "given twice",
            "slab_get(block=1)": "is a --deallocator",
            "(size=1)": "expected a function's name",
            "slabs.c:30(size=1)": "not a line",
        }.items():
            with self.subTest(text):
                self.refuse("--allocator", text, pattern)
        self.refuse("--deallocator", "slab_put", r"as in 'slab_put\(block=ARG\)'")
        self.refuse("--deallocator", "slab_put(block=8 bytes)", "not '8 bytes'")

    def test_a_wrong_parameter_lists_the_right_ones(self):
        self.refuse("--allocator", "slab_get(size=size)", "no parameter 'size'.*" + PARAMETERS)
        self.refuse("--allocator", "slab_get(size=48)", PARAMETERS + ".*size=48 bytes")
        self.refuse("--allocator", "slab_get(size=slab)", "cannot be a size.*" + PARAMETERS)
        self.refuse("--allocator", "slab_get(size=load)", "cannot be a size.*" + PARAMETERS)
        self.refuse("--deallocator", "slab_get(block=tag)", "cannot be a block.*" + PARAMETERS)

    def test_a_function_that_returns_no_block(self):
        self.refuse("--allocator", "slab_put(size=8 bytes)", "it returns nothing")

    def test_without_debug_info(self):
        self.refuse("--allocator", "slab_get(size=bytes)", "give its position from 1", "-g0")
        self.refuse("--allocator", "slab_get(size=48)", "size=48 bytes", "-g0")
        self.refuse("--allocator", "slab_get(size=3)", "changed the parameters", "-g0", "-O3", "-DLINKAGE=static")

    def test_inlined_everywhere(self):
        self.refuse("--allocator", "slab_get(size=3)", "inlined everywhere", "-DKEEP=", "-DLINKAGE=static inline")


class Attached(AttachTest):
    def check(self, order, *options):
        target = self.start_subject("slabs.c", "obey")
        for _ in range(2):
            target.ask(order)
            recorder = self.attach(target.pid, *options)
            for _ in range(10):
                target.ask(order)
            recorder.finish(signal.SIGINT)
            self.assertEqual(history(self.trace), [(1, False), (2, True)] * 10)
            self.assert_whole()
        target.ask(order)
        target.finish()

    def test_a_pool(self):
        self.check("slab", "--alloc", "from_slab", *BY_NAME)

    def test_malloc_and_free_through_pointers_that_were_copied_before(self):
        self.check("copied", "--alloc", "from_malloc")
