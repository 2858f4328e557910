import tempfile
from pathlib import Path

from browser import Browser
from support import accesses
from support.recordings import ReadingTest

INK = """(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
    .filter((red, i, data) => i %% 4 == 0 && red > 200 && data[i + 2] < 100).length)(document.getElementById('%s'))"""


class Viewer(ReadingTest):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(prefix="ichnaea-browser-", ignore_cleanup_errors=True)
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(Path(profile.name))
        cls.addClassCleanup(cls.browser.close)

    def open(self, fragment=""):
        self.page = self.folder / "trace.html"
        self.ichnaea("export", "--format", "html", "-o", self.page)
        self.browser.open(self.page, fragment)

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])

    def search(self, words):
        self.browser.click("#search")
        self.browser.call("Input.insertText", text=words)

    def test_an_event_has_its_stack_source_and_state(self):
        self.record_settings(overrun=True)
        self.open(f"#{accesses(self.trace, '--field', 'timeout', '--kind', 'write')[-1]['seq']}")
        self.assertEqual(self.browser.text("#verdict"), "Complete, verified")
        self.assertRegex(self.browser.text("#stack"), r"set_name\s+settings.c:\d+\s+main")
        self.assertIn("*to++ = *name++;", self.browser.text("#source .chosen"))
        self.assertRegex(self.browser.text("#state .chosen"), r"timeout\s+1094795585\s+set_name")
        self.assertRegex(self.browser.text("#state"), r"RUNNING\s+load[\s\S]*limits\[1\].max\s+0\s+not written")
        self.browser.click("#stack tr:nth-child(2)")
        self.assertIn("set_name(argc", self.browser.text("#source .chosen"))
        self.browser.press("ArrowLeft")
        self.assertRegex(self.browser.text("#state .chosen"), rf"timeout\s+{0x414141}")
        for canvas in ("timeline", "plot"):
            self.assertGreater(self.browser.evaluate(INK % canvas), 0)

    def test_zooming_panning_and_clicking(self):
        self.record_settings()
        self.open()
        self.browser.evaluate("axis.selectedIndex = 1; axis.dispatchEvent(new Event('change'))")
        whole = self.browser.text("#list")
        self.browser.click("#timeline", 0.6)
        self.assertIn("raise_limit", self.browser.text("#stack"))
        self.browser.click("#zoom-in")
        zoomed = self.browser.text("#list")
        self.assertLess(len(zoomed), len(whole))
        self.browser.drag("#timeline", 0.3, 0.7)
        self.assertNotEqual(self.browser.text("#list"), zoomed)
        self.browser.click("#zoom-reset")
        self.assertEqual(self.browser.text("#list"), whole)

    def test_a_heat_map_cell_narrows_the_events(self):
        self.record_settings(overrun=True)
        self.open()
        cell = '#heat td[title="set_name: 0 reads and 4 writes of settings.timeout"]'
        self.assertEqual(self.browser.text(cell), "4 w")
        self.browser.click(cell)
        self.assertEqual(self.browser.text("#list-note"), "1 to 4 of 4 in view")

    def test_a_long_trace_is_aggregated_and_keeps_the_stray_write(self):
        self.record_subject("busy.c", "-w", "queue", arguments=[20000])
        self.open()
        self.assertRegex(self.browser.text("#notes"), r"Aggregated.* all 80,003 events")
        self.assertIn("20,000 w", self.browser.text("#heat"))
        self.search("stray")
        self.browser.click("#list tr:nth-child(2)")
        self.assertRegex(self.browser.text("#state"), r"produced\s+10001\s[\s\S]*level\s+-999\s+stray")

    def test_a_forked_copy_starts_from_its_parent_s_contents(self):
        self.record_subject("copies.c", "-w", "pair")
        self.open(f"#{accesses(self.trace, '--field', 'right')[0]['seq']}")
        self.assertRegex(self.browser.text("#state"), r"left\s+1\s+main.*\s+right\s+2\s")

    def test_io_and_an_incomplete_verdict(self):
        self.record_subject("journal.c", "--io", arguments=["file"])
        self.open()
        self.assertRegex(self.browser.text("#points"), r"2\s+syscall\s+fsync")
        self.record_subject("busy.c", "-w", "queue", "--ring", "64K", arguments=[3000])
        self.open()
        self.assertEqual(self.browser.text("#verdict"), "Incomplete")

    def test_it_opens_on_a_lost_update_and_lists_shared_fields(self):
        self.record_subject("interleavings.c", "-w", "balance")
        self.open()
        self.assertRegex(self.browser.text("#notes"), r"balance: 1 lost update[\s\S]*Several threads write 1 field")
        self.assertIn("105 -> 110", self.browser.text("#summary"))
        self.browser.click("#notes summary")
        self.assertIn("balance is written by 2 threads", self.browser.text("#notes"))

    def test_names_stay_text(self):
        self.record_awkward_names()
        self.open()
        self.assertIn("</script><img src=x>", self.browser.text("#heat"))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
