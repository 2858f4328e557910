"""Commands name the user's code behind a library, and a policy passes only what the trace proves."""

import json
import re
import signal
import sqlite3

from support import accesses, compile_subject, functions
from support.recordings import ReadingTest
from support.running import AttachTest


class SecretsTest(ReadingTest):
    def record_secret(self, *options, deeds=(), flags=()):
        self.record_subject("secrets.c", "-w", "secret", *options, arguments=deeds, flags=["-lz", *flags])

    def check(self, policy, status):
        return self.ichnaea("check", "--policy", "-", input=policy, status=status)


class OwnCode(SecretsTest):
    def sites(self, *options):
        return {row.get("function") for row in self.answer("report", *options)["rows"]}

    def export(self, name):
        self.ichnaea("export", "-f", name, "-o", name)
        return self.folder / name

    def test_each_command(self):
        self.record_secret("-o", "good")
        self.record_secret(deeds=["leak", "replace"])
        self.assertRegex(self.ichnaea("log").stdout, r"leak secrets.c:\d+ via adler32\w* \(libz.so")
        self.assertRegex(self.ichnaea("report").stdout, r"replace secrets.c:\d+ +secret.* via .*uncompress")
        self.assertRegex(self.ichnaea("show", "secret").stdout, r"replace secrets.c:\d+ via uncompress")
        self.assertRegex(self.ichnaea("diff", "good", self.trace, status=1).stdout,
                         r"\+ read secret\S* at leak secrets.c:\d+ via adler32")
        callers = {"digest", "leak", "replace"}
        self.assertEqual(self.sites(), callers)
        self.assertEqual({event["site"]["function"] for event in accesses(self.trace)}, callers)
        self.assertIn("libz", accesses(self.trace)[0]["stack"][0]["module"])
        database = sqlite3.connect(self.export("sqlite"))
        self.addCleanup(database.close)
        self.assertEqual({name for name, in database.execute("SELECT function FROM events WHERE via = 'cpu' AND "
                                                             "kind IN ('read', 'write')")}, callers)
        records = json.loads(self.export("perfetto").read_text())["traceEvents"]
        self.assertEqual({record["args"]["site"].split()[0] for record in records
                          if record.get("cat") in ("read", "write")}, callers)
        page = json.loads(re.search(r'id="trace">(.*?)</script>', self.export("html").read_text())[1])
        self.assertEqual({cell["who"] for cell in page["heat"]}, callers)

    def test_a_learned_policy_catches_a_new_caller(self):
        for options, flags in [([], []), (["--count"], []), ([], ["-O2", "-D_FORTIFY_SOURCE=2"]),
                               (["--count"], ["-O2", "-g0"]), (["--backend", "mprotect"], [])]:
            with self.subTest(options=options, flags=flags):
                self.record_secret(*options, flags=flags)
                policy = self.ichnaea("check", "--learn").stdout
                self.assertIn("read secret: digest\n", policy)
                self.assertEqual(self.check(policy, 0).stderr, "")
                self.record_secret(*options, deeds=["leak", "duplicate", "call_back"], flags=flags)
                self.assertEqual(self.offenders(policy), ["allocate", "duplicate", "leak"])
                self.assertEqual(self.sites("--function", "leak"), {"leak"})

    def test_a_policy_that_names_the_library_passes_with_a_warning(self):
        self.record_secret(deeds=["leak"])
        inner = functions(accesses(self.trace)[0])[0]
        result = self.check(f"read secret: {inner}", 0)
        self.assertRegex(result.stderr, f"allows {inner}, .*no matter who calls it.* digest")
        self.record_secret("--count", deeds=["duplicate"])
        counts = json.loads(self.ichnaea("export", "-f", "json", "-o", "-").stdout)["objects"][0]["counts"]
        innermost = {count["stack"][0].get("function", "[libc.so.6]") for count in counts}
        self.assertIn("no matter who calls it", self.check(f"read secret: {', '.join(innermost)}", 0).stderr)

    def test_under(self):
        self.record_secret(deeds=["steal"])
        for policy, expected in {
            "read secret: digest": [],
            "read secret: sign": ["digest"],
            "read secret: under sign": ["digest"],
            "read secret: under sign, UNDER\t'steal'": [],
            "read secret: under s*": [],
            "read secret: under secrets.c:main()": [],
            "read secret: under digest": [],
            "read secret: under": ["digest"],
        }.items():
            with self.subTest(policy):
                self.assertEqual(self.offenders(policy), expected)
        violation, = self.answer("check", "--policy", "-", input="read secret: under sign", status=1)["violations"]
        self.assertIn("steal", functions(violation))
        self.assertEqual(violation["count"], len(accesses(self.trace, "--function", "steal")))

    def test_the_cxx_library(self):
        for compiler in ("gcc", "clang"):
            for flags, options in [(["-O0"], []), (["-O2"], []), (["-O0", "-g0"], []), (["-O0"], ["--count"])]:
                with self.subTest(compiler=compiler, flags=flags, options=options):
                    self.record("-w", "queue", "-w", "table", "-w", "title", *options, "--",
                                compile_subject("containers.cc", *flags, compiler=compiler))
                    policy = self.ichnaea("check", "--learn").stdout
                    self.assertRegex(policy, "write title: .*fill")
                    self.assertRegex(policy, "write queue: .*fill")
                    # The destructors that run at exit have no caller of ours, but they only read.
                    self.assertNotRegex(policy, "(?m)^write .*(std::|libstdc)")
                    self.check(policy, 0)

    def test_the_users_own_library_is_own_code(self):
        library = compile_subject("secrets.c", "-O0", "-shared", "-fPIC", "-lz", name="libsecrets.so")
        (self.folder / "empty.c").touch()
        self.record("-w", "secret", "--", compile_subject(self.folder / "empty.c", library))
        self.assertEqual(self.sites(), {"digest"})

    def test_an_installed_program_is_own_code(self):
        self.record("-w", "libc.so.6:optind", "--", "/usr/bin/env", "-i", "/usr/bin/true")
        self.assertIn("env", {row.get("module") for row in self.answer("report")["rows"]})


class Policies(SecretsTest):
    def assert_unjudged(self, policy, cause):
        result = self.check(policy, 2)
        self.assertRegex(result.stderr, f"line 1: cannot judge .*{cause}")
        self.assertNotIn("satisfied", result.stdout)

    def test_every_file_is_checked_apart(self):
        self.record_secret(deeds=["leak"])
        (self.folder / "strict").write_text("read secret: digest\n")
        (self.folder / "loose").write_text("read secret: digest, leak\n")
        for first, second in (("strict", "loose"), ("loose", "strict")):
            found = self.answer("check", "--policy", first, "--policy", second, status=1)
            self.assertEqual((found["rules"], [(v["file"], v["function"]) for v in found["violations"]]),
                             (2, [("strict", "leak")]))
        self.assertEqual(self.answer("check", "--policy", "loose", "--policy", "loose")["rules"], 1)
        self.assertIn("nothing was checked", self.check("", 0).stdout)
        self.ichnaea("check", "--policy", "absent", "--policy", "loose", status=2)

    def test_a_recording_with_gaps_proves_nothing(self):
        for options, deeds, cause in [
            (["--ignore", "leak"], ["leak"], "--ignore"), (["--paused"], ["leak"], "paused"),
            ([], ["unobserved"], "paused"), (["--count"], ["unobserved"], "paused"), (["--writes"], [], "--writes"),
        ]:
            with self.subTest(options=options, deeds=deeds):
                self.record_secret(*options, deeds=deeds)
                self.assert_unjudged("read secret: digest", cause)

    def test_it_can_still_break_a_rule(self):
        self.record_secret(deeds=["unobserved", "duplicate"])
        self.assertIn("duplicate", self.check("read secret: digest\nwrite secret:", 1).stdout)
        self.assertIn("paused", self.ichnaea("check", "--learn").stderr)

    def test_what_is_ignored_can_be_allowed(self):
        self.record_secret("--ignore", "leak", deeds=["leak"])
        self.assertIn("satisfied", self.check("read secret: digest, under leak", 0).stdout)
        self.assert_unjudged("read secret: digest, leak", "--ignore")

    def test_stacks_that_are_too_short(self):
        for options, policy in [(["--depth", 1], "digest"), (["--depth", 2], "under sign"),
                                (["--count"], "under sign")]:
            with self.subTest(options):
                self.record_secret(*options)
                self.assert_unjudged(f"read secret: {policy}", "--depth")
        self.check("read secret: under digest", 0)
        self.record_secret("--depth", 1)
        self.assertIn("no matter who calls it", self.ichnaea("check", "--learn").stderr)
        self.check("read secret:", 1)

    def test_objects_that_were_watched_in_part(self):
        for options, target, cause in [
            (["-w", "parts/12"], "parts/12.rest", "only part"), (["-w", "parts/4"], "parts/4.second", "beyond"),
            (["-w", "parts.first"], "parts", "no object"), (["-w", "parts.rest[0]"], "parts.rest[*]", "elements"),
            (["--alloc", "blocks", "--alloc-size", 16], "blocks", "--alloc-size"),
        ]:
            with self.subTest(options=options, target=target):
                self.record_secret(*options, deeds=["blocks"])
                self.assert_unjudged(f"write {target}: main, blocks", cause)
        self.check("read secret: digest", 0)
        self.record_secret("-w", "parts/4")
        self.check(self.ichnaea("check", "--learn").stdout, 0)

    def test_missing_names(self):
        self.record_secret(flags=["-s", "-rdynamic"])
        self.assert_unjudged("read secret: digest", "strip")
        self.assert_unjudged("read secret: under sign", "strip")
        self.check("read secret: under main", 0)
        self.check("read secret: main", 1)
        self.assertIn("without names", self.ichnaea("check", "--learn").stderr)
        self.record_secret(flags=["-g0"])
        self.assert_unjudged("read secret: secrets.c:digest", "-g")

    def test_spellings_of_a_function(self):
        self.record_secret(deeds=["leak"])
        for spelling in ("digest()", "digest(void)", "::digest", "secrets.c:digest", "subjects/secrets.c:digest",
                         "secrets:digest", "secrets.c:d*", "*.c:digest()"):
            with self.subTest(spelling):
                self.assertEqual(self.offenders(f"read secret: {spelling}"), ["leak"])
        for spelling in ("other.c:digest", "crets.c:digest", "secret*", "'digest()'"):
            with self.subTest(spelling):
                self.assertEqual(self.offenders(f"read secret: {spelling}"), ["digest", "leak"])
        self.assertRegex(self.check("\nread secret: *, !leak", 2).stderr, "line 2: '!leak' tries to forbid")


class LivePolicies(AttachTest):
    def assert_unjudged(self, cause):
        self.assertIn(cause, self.ichnaea("check", "--policy", "-", input="write counter: *", status=2).stderr)

    def test_control(self):
        for orders, cause in ((["pause", "resume"], "paused"), (["detach"], "had detached")):
            with self.subTest(orders):
                running = self.start_recorded("obedient.c", "-w", "counter")
                self.assert_unjudged("still being written")
                for order in orders:
                    self.ichnaea("control", order)
                running.finish()
                self.assert_unjudged(cause)

    def test_attaching(self):
        subject = self.start_subject("obedient.c")
        recorder = self.attach(subject.subject_pid, "-w", "counter")
        subject.ask("store 1")
        recorder.finish(signal.SIGINT)
        result = self.ichnaea("check", "--policy", "-", input="write counter: store")
        self.assertIn("satisfied while attached", result.stdout + result.stderr)
        self.ichnaea("check", "--policy", "-", input="write counter: other", status=1)
