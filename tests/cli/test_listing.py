"""`symbols` and `doctor`."""

import json

from support import SUBJECTS, TestCase, compile_subject, has_pkeys, info


class Symbols(TestCase):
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

    def test_types(self):
        for compiler in ("gcc", "clang"):
            program = compile_subject("listed.c", compiler=compiler)
            listed = self.listed("--types", program)
            self.assertEqual({spec: (item["kind"], item["size"], item["line"]) for spec, item in listed.items()},
                             {"link": ("struct", 24, 2), "link_t": ("typedef", 24, 10), "state": ("enum", 4, 11)})
            self.assertEqual(listed["link_t"]["members"], listed["link"]["members"])
            self.assertEqual([(item["name"], item["offset"], item.get("bit_offset"), item.get("bit_size"))
                              for item in listed["link"]["members"]],
                             [("id", 0, None, None), ("open", 4, 0, 1), ("mode", 4, 1, 3), ("number", 8, None, None),
                              ("text", 8, None, None)])
        self.assertRegex(self.ichnaea("symbols", "--types", program, "struct link").stdout,
                         r"link +24  struct, listed.c:2\n(.*\n){4}  \.text +12  \+8 char\[12\]\n$")
        self.assertNotIn(".text", self.ichnaea("symbols", "--types", program, "li*").stdout)

    def test_types_have_their_scopes(self):
        self.assertEqual(list(self.listed("--types", compile_subject("compared.cc"), "Size")),
                         ["one::Size", "two::Size"])

    def test_locals_are_watched_exactly_if_the_list_says_so(self):
        for compiler, level, in_memory in [("gcc", "-O0", {"link", "amount", "total", "unused"}),
                                           ("gcc", "-O2", {"total"}), ("clang", "-O2", {"total"})]:
            with self.subTest(compiler=compiler, level=level):
                program = compile_subject("listed.c", level, compiler=compiler)
                listed = self.listed("--locals", "serve", program)
                self.assertEqual(listed, self.listed(program, "serve::*"))
                self.assertEqual(listed.pop("serve::calls")["kind"], "static")
                self.assertEqual({spec: item["kind"] for spec, item in listed.items()},
                                 {"serve::link": "argument", "serve::amount": "argument", "serve::total": "local",
                                  "serve::unused": "local"})
                self.assertEqual({spec for spec, item in listed.items() if item["storage"] == "memory"},
                                 {f"serve::{name}" for name in in_memory})
                for spec, item in listed.items():
                    self.record("-w", spec, program, status=0 if item["storage"] == "memory" else 125)
                self.assertEqual([item["target"] for item in listed.values() if "target" in item], ["*serve::link"])
        self.assertRegex(self.ichnaea("symbols", "--locals", "serve", program, "total").stdout,
                         r"WHAT\nserve::total +4  local int, listed.c:25, in memory\n$")

    def test_why_a_list_is_empty(self):
        program, plain = compile_subject("listed.c"), compile_subject("listed.c", "-g0")
        for arguments, said in [(("--types", program, "absent"), "no type that matches"),
                                (("--locals", "absent", program), "no function that matches"),
                                (("--locals", "serve", program, "absent"), "no local of serve"),
                                ((program, "serve"), "--locals lists"), (("--types", plain), "with -g"),
                                (("--locals", "main", plain), "with -g")]:
            with self.subTest(arguments):
                message = self.ichnaea("symbols", *arguments).stderr
                self.assertIn(said, message)
                self.assertEqual(" -g" in message, plain in arguments)
        self.assertIn("only one of", self.ichnaea("symbols", "--types", "--functions", program, status=2).stderr)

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
