"""`symbols` and `doctor`."""

import json

from support import SUBJECTS, TestCase, compile_subject, has_pkeys, info


class Symbols(TestCase):
    def listed(self, *arguments):
        lines = self.ichnaea("symbols", "--json", *arguments).stdout.splitlines()
        return {item["spec"]: item for item in map(json.loads, lines)}

    def test_every_listed_name_can_be_watched(self):
        for program in (compile_subject("named.c", SUBJECTS / "named_other.c"), compile_subject("named_classes.cc")):
            listed = self.listed(program)
            self.record(*(word for spec in listed for word in ("-w", spec)), program)
            self.assertEqual({item["name"]: item["size"] for item in info(self.trace)["objects"]},
                             {spec: item["size"] for spec, item in listed.items()})

    def test_what_is_said_of_a_variable(self):
        for compiler in ("gcc", "clang"):
            listed = self.listed(compile_subject("named.c", SUBJECTS / "named_other.c", compiler=compiler))
            for spec, kind, spelling in [("config", "global", "struct settings"), ("grid", "global", "int[3][4]"),
                                         ("parse::calls", "static", "int"), ("per_thread", "thread-local", "int"),
                                         ("named.c:depth", "static", "int"), ("current", "global", "struct node *")]:
                with self.subTest(compiler=compiler, spec=spec):
                    self.assertEqual([listed[spec][key] for key in ("kind", "type", "file")],
                                     [kind, spelling, str(SUBJECTS / "named.c")])

    def test_globs_and_functions(self):
        program = compile_subject("named_classes.cc")
        self.assertEqual(list(self.listed(program, "app::inner::*")), ["app::inner::counter", "app::inner::unique"])
        self.assertEqual(list(self.listed("--functions", program, "vis*")), ["app::visit"])

    def test_files_that_are_not_programs(self):
        for command in ("symbols", "probes"):
            self.assertIn("not an ELF", self.ichnaea(command, SUBJECTS / "named.c", status=2).stderr)
            self.assertIn("No such file", self.ichnaea(command, "absent", status=2).stderr)


class Doctor(TestCase):
    def test_it_agrees_with_the_machine(self):
        report = json.loads(self.ichnaea("doctor", "--json").stdout)
        facilities = {item["name"]: item for item in report["facilities"]}
        self.assertEqual((facilities["pkeys"]["ok"], report["backend"] == "pkey"), (has_pkeys(), has_pkeys()))
        text = self.ichnaea("doctor").stdout
        for item in facilities.values():
            self.assertEqual("problem" in item, not item["ok"])
            self.assertIn(item.get("problem", item["needed_for"]), text)
