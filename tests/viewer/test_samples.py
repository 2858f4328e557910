"""A page that lacks some events keeps those that matter, and never shows another in place of one that it lacks."""

import re
import shlex

from support import accesses
from viewer_case import ViewerTest


class Samples(ViewerTest):
    def assert_absent(self, seq):
        self.assertEqual(self.heading(), f"Event {seq} is not on this page")

    def test_a_value_that_is_wrong_once_in_800000_events(self):
        self.record_scene("measure", "-w", "gauge")
        self.open()
        self.assertRegex(self.browser.text("#notes"), r"a sample of 2\d,\d{3} events.* all 800,003")
        self.assertRegex(self.browser.text("#summary"), r"gauge.level \d+ -> -1$")
        self.assertRegex(self.browser.text("#findings"), r"-> 4294967295[\s\S]*clock 222221 -> 5000")
        self.search("level -1")
        self.assertRegex(self.rows()[0], "-> -1$")

    def test_each_kind_of_rare_value_is_listed_once(self):
        self.record_scene("operate", "-w", "valve")
        self.open()
        self.assertCountEqual(re.findall(r"write valve\.(.*?)  operate", self.browser.text("#findings")),
                              ["action reload -> NULL", "is_open 0 -> 1", "slot 2 -> 4000", "ratio 3.0 -> nan",
                               "mode BUSY -> BROKEN"])

    def test_each_sampled_block_has_its_allocation_and_its_free(self):
        self.record_scene("jobs 5000", "--alloc", "start_job")
        self.open()
        kinds = self.browser.evaluate("""trace.events.reduce((all, event) => {
            all[event.object] = [...all[event.object] || [], event.kind];
            return all;
        }, [])""")
        self.assertLess(sum(map(len, kinds)), 5000 * 23 / 2)
        self.assertEqual({(each[0], each[-1]) for each in kinds}, {("watch", "unwatch")})
        # A page opens quickly because its elements do not grow with its blocks.
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 1500)
        self.browser.click("#details button", having="Allocation")
        self.assertIn("malloc", self.browser.text("#source .chosen"))
        self.browser.click("#details button", having="Free")
        self.assertIn("free(job)", self.browser.text("#source .chosen"))

    def test_a_sample_keeps_a_finding_s_events(self):
        self.record_scene("stale 1500", "--alloc", "start_job")
        self.open()
        self.assertIn("a sample", self.browser.text("#notes"))
        self.assertEqual([role for role, _ in self.steps()], ["allocation", "free", "use"])

    def test_a_click_between_sampled_events_opens_no_other(self):
        self.record_scene("measure", "-w", "gauge")
        self.open()
        before, after = self.browser.evaluate("""trace.events
            .map((event, i) => [event.at[1], trace.events[i + 1]?.at[1]])
            .find(([before, after]) => before > 400000 && after - before > 40)""")
        self.browser.open(self.page, f"#event={before}&axis=order&from={before}&to={after}")
        self.browser.click("#timeline", 0.55)
        self.assertEqual(self.heading(), f"Events {before + 1} to {after - 1} are not on this page")
        self.browser.click("#details button", having="Later")
        self.assertEqual(self.chosen(), after)

        points = self.browser.evaluate("trace.plots.find(plot => plot.name == 'gauge.clock').points")
        held = set(self.browser.evaluate("trace.events.map(event => event.at[1])"))
        _, start, _, _, _, most_seq, _ = next(point for point in points[100:] if point[5] not in held)
        self.browser.open(self.page, f"#event=1&axis=order&from={start + 9}&to={start + 99}&plot=gauge.clock")
        self.browser.click("#plot", 0.55, 0.1)
        self.assert_absent(most_seq)

    def test_the_command_for_an_absent_event_gives_a_page_that_has_it(self):
        self.record_scene("measure", "-w", "gauge", "-o", "a b.trace")
        self.open("", "-i", "a b.trace")
        seq = self.browser.evaluate("trace.events.find((event, i) => trace.events[i + 1].at[1] > event.at[1] + 1 && "
                                    "event.at[1] > 9999).at[1] + 1")
        self.browser.open(self.page, f"#{seq}")
        self.assert_absent(seq)
        _, *words = shlex.split(self.browser.text("#export-command"))
        self.ichnaea(*words)
        self.page = self.folder / words[-1]
        self.browser.open(self.page, f"#{seq}")
        self.assertEqual(self.chosen(), seq)
        self.browser.open(self.page, "#900000")
        self.assertEqual(self.heading(), "The trace has no event 900000")
        self.browser.open(self.page, f"#event={seq}-{seq + 9}")
        self.assertEqual(self.chosen(), seq)

    def test_links_on_a_filtered_page(self):
        self.record_scene("stale", "--alloc", "start_job")
        write, = accesses(self.trace, "--kind", "write")
        self.open("", "--kind", "read")
        use = self.chosen()
        for selector, having, seq in (("#state tr", "start_job", write["seq"]), (".steps tr", "allocation", 1),
                                      ("#details button", "Free", write["seq"] + 1)):
            self.browser.click(selector, having=having)
            self.assert_absent(seq)
            self.browser.travel(-1)
            self.assertEqual(self.chosen(), use)

    def test_a_page_with_no_events(self):
        self.record_scene("stale", "--alloc", "start_job")
        self.open("", "--kind", "syscall")
        self.browser.click("#timeline")
        self.browser.press("ArrowRight")
        self.assertEqual(self.browser.text("#details"), "The page has no events.")
        self.browser.click(".steps tr", having="free")
        self.assert_absent(3)
