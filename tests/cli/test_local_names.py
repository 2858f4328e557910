"""The less common ways to name a local or an element, and what is said when a name gives nothing."""

from support import compile_subject, events, info, rust_compilers, value
from support.machine import needs_program
from test_locals import LocalsCase

HISTORIES = {
    "Shape::Shape::own": [[1]], "Shape::~Shape::own": [[2]], "Shape::operator()::own": [[3]],
    "Shape::operator+=(int)::own": [[4]], "Shape::operator<::own": [[5]], "Shape::operator*::own": [[6]],
    "Shape::operator[]::own": [[7]], "bump(long)::own": [[9]], "'bump(int)'::own": [[8]],
    "bump(const std::string &)::own": [[10]], "count(long)::calls": [[12]], "with_lambda::own": [[13]],
    "*copied::place": [[14, 15]], "suspends::own": [[16, 17, 18]],
}


def program(*flags, compiler="gcc"):
    return compile_subject("local_names.cc", "-std=c++20", "-w", *(flags or ["-O0"]), compiler=compiler)


class Cplusplus(LocalsCase):
    def test_gcc(self):
        self.assertNotIn("part of its life", self.expect(HISTORIES, program()).stderr)
        self.expect(HISTORIES, program("-O2"))

    @needs_program("clang")
    def test_clang(self):
        self.expect(HISTORIES, program(compiler="clang"))

    def test_at(self):
        self.record("-w", "cells.at(2)", "--", program())
        self.assertEqual(self.histories()["cells.at(2)"], [[19]])

    def test_refusals(self):
        self.refused(program(), "bump(char)::own", "'bump(long)::own'")
        self.refused(program(), "cells.size", "--field size")
        self.assertIn("'Shape::grow::this->sides'",
                      self.record("-w", "Shape::grow::sides", "--", program(), status=125).stderr)

    def test_an_index_that_never_is_in_bounds_is_told_of(self):
        summary = self.record("-w", "cells[9]", "-w", "cells[2]", "-w", "bump::own", "--", program()).stderr
        self.assertIn("'cells[9]' never referred to any memory", summary)
        self.assertEqual(summary.count("never referred to any memory"), 1)
        self.assertTrue(info(self.trace)["complete"])


class Rust(LocalsCase):
    def test_locals(self):
        for compiler in rust_compilers():
            built = compile_subject("local_names.rs", compiler=compiler)
            self.expect({"main::inner": [[3, 4]], "crate::COUNT": [[5]]}, built)
            self.record("-w", "serve::total", "-w", "main::made.words[0]", "--", built)
            written = {(event["object"], value(event["new"])) for event in events(self.trace, "--kind", "write")}
            self.assertLessEqual({("serve::total", 2), ("main::made.words[0]", 7), ("main::made.words[0]", 8)}, written)

    def test_a_slice_ends_at_its_length(self):
        for compiler in rust_compilers():
            built = compile_subject("local_names.rs", compiler=compiler)
            self.record("-w", "WORD", "--", built)
            log = self.ichnaea("log").stdout
            self.assertIn('WORD.ptr "hello" -> ', log)
            self.assertNotIn("hello,", log + self.ichnaea("log", "--json").stdout)
