"""Names in Rust and Fortran are typed and shown as their sources spell them."""

from support import (TestCase, accesses, cargo_subject, compile_subject, events, functions, info, rust_compilers,
                     value)


class LanguageCase(TestCase):
    def written(self, program, *specs):
        self.record(*(word for spec in specs for word in ("-w", spec)), program)
        self.assertTrue(info(self.trace)["verified"])
        stores = [event for event in accesses(self.trace) if event["kind"] != "read"]
        return {spec: [value(event["new"], signed=True) for event in stores if event["object"] == spec]
                for spec in specs}

    def expect(self, program, expected):
        self.assertEqual(self.written(program, *expected), expected)

    def called(self, program, *sites):
        self.record(*(word for site in sites for word in ("--call", site)), program)
        return [event["name"] for event in events(self.trace, "--kind", "call")]


class Rust(LanguageCase):
    def builds(self):
        """Each compiler with each mangling, and cargo."""
        for compiler in rust_compilers():
            for flags in ([], ["-Csymbol-mangling-version=v0"]):
                yield compile_subject("spelled.rs", *flags, compiler=compiler)
        yield cargo_subject("spelled.rs")

    def test_statics(self):
        for program in self.builds():
            with self.subTest(program):
                self.expect(program, {"LIMITS.high": [7], "spelled::ledger::TOTAL": [5, -1], "Page::turn::TURNS": [1],
                                      "PLAIN": [3]})
                stack = functions(accesses(self.trace, "--object", "spelled::ledger::TOTAL")[0])
                self.assertRegex(stack[0], r"^<?spelled::ledger::Book<\w+>>?::post$")
                self.assertEqual(stack[1], "spelled::main")
                self.assertNotRegex(" ".join(stack), r"\$|::h[0-9a-f]{16}|_R")

    def test_thread_locals_are_their_values(self):
        for program in self.builds():
            with self.subTest(program):
                self.expect(program, {"NESTING": [2, 9], "spelled::SEED": [40, 41]})
                objects = info(self.trace)["objects"]
                self.assertEqual({item["name"]: (item["type"], item["size"]) for item in objects},
                                 {"NESTING": ("Cell<u32>", 4), "spelled::SEED": ("Cell<u64>", 8)})

    def test_sites(self):
        for program in self.builds():
            with self.subTest(program):
                names = self.called(program, "Book::post", "turn", "ledger::Page::drop", "write")
                self.assertEqual([name.replace("<i32>", "<T>") for name in names],
                                 ["spelled::ledger::Book<T>::post", "spelled::ledger::Page::turn",
                                  "spelled::ledger::Page::drop", "write"])
                self.record("--alloc", "build", program)
                self.assertEqual([item["size"] for item in info(self.trace)["objects"]], [8])

    def test_an_optimised_build(self):
        self.expect(cargo_subject("spelled.rs", release=True), {"LIMITS.high": [7], "NESTING": [2, 9]})

    def test_listing_and_suggestions(self):
        for program in self.builds():
            with self.subTest(program):
                listed = self.listed(program, "spelled::*")
                self.assertEqual({spec[len("spelled::"):]: item["kind"] == "thread-local"
                                  for spec, item in listed.items()},
                                 {"LIMITS": False, "ledger::TOTAL": False, "ledger::Page::turn::TURNS": False,
                                  "NESTING": True, "NOTES": True, "OWNED": True, "SEED": True})
                self.assertIn("RefCell<alloc::string::String>", listed["spelled::OWNED"]["type"])
        self.assertIn("did you mean 'spelled::NESTING'", self.record("-w", "NESTNG", program, status=125).stderr)

    def test_the_standard_library_needs_a_scope(self):
        program = compile_subject("spelled.rs")
        self.assertEqual(self.listed(program, "COUNTER"), {})
        self.assertEqual(len(self.listed(program, "ThreadId::new::COUNTER")), 1)


class Fortran(LanguageCase):
    def test_variables_in_any_case(self):
        for flags in ([], ["-fopenmp"]):
            self.expect(compile_subject("spelled.f90", *flags), {
                "StepCount": [3, -1], "CALLS": [1], "First": [1], "SHARED::second": [9], "Tally::Loose": [4]})
        self.expect(compile_subject("spelled.f90"), {"SOLVER::stepcount": [3, -1], "Alias": [6], "shared": [1, 9]})
        self.expect(compile_subject("spelled.f90"), {"__solver_MOD_stepcount": [3, -1], "shared_": [1, 9]})

    def test_without_debug_info(self):
        program = compile_subject("spelled.f90", "-g0")
        self.expect(program, {"StepCount": [3, -1], "Shared": [1, 9]})
        self.assertEqual(self.called(program, "ADVANCE", "Tally"), ["solver::advance", "tally"])

    def test_procedures(self):
        program = compile_subject("spelled.f90")
        self.assertEqual(self.called(program, "MODEL", "Solver::Advance", "advance::INNER", "Tally"),
                         ["model", "solver::advance", "solver::advance::inner", "tally"])
        self.record("-w", "stepcount", program)
        self.assertEqual(functions(accesses(self.trace)[-1])[:3],
                         ["solver::advance::inner", "solver::advance", "model"])

    def test_listing_and_suggestions(self):
        program = compile_subject("spelled.f90")
        self.assertEqual({spec: item["size"] for spec, item in self.listed(program, "SHARED::*").items()},
                         {"shared::first": 4, "shared::second": 4})
        self.assertIn("did you mean 'shared::second'", self.record("-w", "SECND", program, status=125).stderr)
