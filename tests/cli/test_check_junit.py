import os
from xml.etree import ElementTree

from support.recordings import ReadingTest
from support import info


class JUnit(ReadingTest):
    def report(self, status, policy=None, name="policy", options=()):
        """Maps each test case's name to its failure or error, or to None. The totals must agree with the cases."""
        if policy is not None:
            (self.folder / name).write_bytes(os.fsencode(policy))
            options = ["--policy", name, *options]
        text = self.ichnaea("check", "--format", "junit", *options, status=status).stdout
        self.assert_terminal_safe(text)
        self.root = ElementTree.fromstring(text)
        suite, = self.root
        self.assertEqual((self.root.tag, suite.tag), ("testsuites", "testsuite"))
        totals = [str(len(suite.findall(path))) for path in ("testcase", "testcase/failure", "testcase/error")]
        for element in (self.root, suite):
            self.assertEqual([element.get(key) for key in ("tests", "failures", "errors")], totals)
        return {case.get("name"): case.find("*") for case in suite.iter("testcase")}

    def results(self, *arguments, **options):
        return {name: None if problem is None else (problem.tag, problem.get("type"))
                for name, problem in self.report(*arguments, **options).items()}

    def test_a_case_for_the_verdict_and_each_rule(self):
        self.record_settings(overrun=True)
        self.assertEqual(self.results(0), {"trace is complete": None})
        self.assertEqual(self.root.find(".//property[@name='run']").get("value"), info(self.trace)["run"])
        cases = self.report(1, "write settings.mode: load\nwrite settings.timeout: load\nwrite settings.ratio:")
        self.assertEqual([name for name, problem in cases.items() if problem is None],
                         ["trace is complete", "write settings.mode (policy)"])
        broken = cases["write settings.timeout (policy)"]
        self.assertEqual(broken.tag, "failure")
        self.assertRegex(broken.get("message"),
                         r"^policy:2: set_name settings.c:\d+ may not write settings.timeout, .* 4 times$")
        self.assertIn("main", broken.text)
        self.assertNotIn("ratio", broken.text)

    def test_what_is_not_proven_does_not_pass(self):
        self.record_settings("--writes")
        self.assertEqual(self.results(2, "read settings: *"),
                         {"trace is complete": None, "read settings (policy)": ("error", "unjudged")})
        self.record_subject("busy.c", "-w", "queue", "--ring", "64K", arguments=[3000])
        self.assertEqual(self.results(1, "write queue: *"),
                         {"trace is complete": ("failure", "incomplete"),
                          "write queue (policy)": ("error", "unproven")})
        self.assertIn(info(self.trace)["reasons"][0], self.root.find(".//failure").get("message"))

    def test_misuse(self):
        self.record_subject("campaign.c", "--misuse")
        self.assertEqual(self.results(0), {"trace is complete": None, "heap is not misused": None})
        self.record_subject("campaign.c", "--misuse", arguments=["u"])
        self.assertEqual(self.results(1)["heap is not misused"], ("failure", "misuse"))
        self.assertIn("use_after_free", self.root.find(".//failure").text)

    def test_names_stay_text(self):
        self.record_awkward_names()
        name = os.fsdecode(b"<a>&\"]]>\x01\n\xff\xef\xbf\xbf\xc3\xa9")
        spelt = "<a>&\"]]>\\x01\\x0a\\xff\\xef\\xbf\\xbfé"
        self.trace.rename(self.folder / f"{name}.trace")
        cases = self.report(2, 'write store::total:\nwrite "<b\\x02>":', name, ["-i", f"{name}.trace"])
        self.assertEqual(list(cases)[1:], [f"write store::total ({spelt})", f"write <b\\x02> ({spelt})"])
        self.assertEqual(self.root[0].get("name"), f"{spelt}.trace")
        self.assertRegex(cases[f"write store::total ({spelt})"].text, r"\w<.*>.* may not write")

    def test_choosing_the_format(self):
        self.record_settings()
        self.assertEqual(self.ichnaea("check", "-f", "JSON").stdout, self.ichnaea("check", "--json").stdout)
        self.assertEqual(self.ichnaea("check", "-f", "text").stdout, self.ichnaea("check").stdout)
        for options, cause in [(["-f", "xml"], "text, json or junit"), (["-f", "junit", "--json"], "only one"),
                               (["-f", "junit", "--learn"], "--policy")]:
            self.assertIn(cause, self.ichnaea("check", *options, status=2).stderr)
