from support import accesses
from viewer_case import ViewerTest

INK = """(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
    .filter((red, i, data) => i %% 4 == 0 && red > 180 && data[i + 2] < 100).length)(document.getElementById('%s'))"""


class Viewer(ViewerTest):
    def test_an_event_has_its_stack_source_and_state(self):
        self.record_settings(overrun=True)
        self.open(f"#{accesses(self.trace, '--field', 'timeout', '--kind', 'write')[-1]['seq']}")
        self.assertEqual(self.browser.text("#verdict"), "Complete, verified")
        self.assertRegex(self.browser.text("#stack"), r"set_name\s+settings.c:\d+\s+main")
        self.assertIn("*to++ = *name++;", self.browser.text("#source .chosen"))
        self.assertRegex(self.browser.text("#state .chosen"), r"timeout\s+1094795585\s+set_name")
        self.assertRegex(self.browser.text("#state"), r"RUNNING\s+load[\s\S]*limits\[1\].max\s+0\s+none recorded")
        self.browser.click("#stack tr:nth-child(2)")
        self.assertIn("set_name(argc", self.browser.text("#source .chosen"))
        self.browser.press("ArrowLeft")
        self.assertRegex(self.browser.text("#state .chosen"), rf"timeout\s+{0x414141}")
        for canvas in ("timeline", "plot"):
            self.assertGreater(self.browser.evaluate(INK % canvas), 0)

    def test_zooming_panning_and_clicking(self):
        self.record_settings()
        self.open()
        self.choose("#axis", 1)
        whole = self.browser.text("#list-note")
        self.browser.click("#timeline", 0.6)
        self.assertIn("raise_limit", self.browser.text("#stack"))
        self.browser.click("#zoom-in")
        zoomed = self.browser.text("#list-note")
        self.assertLess(int(zoomed.split()[0]), int(whole.split()[0]))
        rows = self.listed()
        self.browser.drag("#timeline", 0.3, 0.7)
        self.assertNotEqual(self.listed(), rows)
        self.browser.click("#zoom-reset")
        self.assertEqual(self.browser.text("#list-note"), whole)

    def test_a_heat_map_cell_narrows_the_events(self):
        self.record_settings(overrun=True)
        self.open()
        cell = '#heat td[title="set_name: 0 reads and 4 writes of settings.timeout"]'
        self.assertEqual(self.browser.text(cell), "4 w")
        self.browser.click(cell)
        self.assertEqual(self.browser.text("#list-note"), "4 events")

    def test_a_long_trace_is_aggregated_and_keeps_the_stray_write(self):
        self.record_subject("busy.c", "-w", "queue", arguments=[20000])
        self.open()
        self.assertRegex(self.browser.text("#notes"), r"a sample.* all 80,003 events")
        self.assertIn("20,000 w", self.browser.text("#heat"))
        self.search("stray")
        self.browser.click("#rows tr")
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

    def test_names_stay_text(self):
        self.record_awkward_names()
        self.open()
        self.assertIn("</script><img src=x>", self.browser.text("#heat"))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)
        self.browser.click('#heat td[title*="</script>"]')
        self.browser.open(self.page, self.browser.evaluate("location.hash") + "&filter=<img src=x>")
        self.assertIn("</script><img src=x>", self.browser.text("#chips"))
        self.browser.open(self.page, "#filter=img")
        self.browser.click("#rows tr", having="mark")
        self.assertIn("</script><img src=x>", self.browser.text("#summary"))
        self.assertEqual(self.browser.evaluate("document.images.length"), 0)

    def test_a_trace_of_counts_has_a_heat_map_and_no_accesses(self):
        self.record_settings("--count")
        self.open()
        self.browser.click("#heat td[title]")
        self.assertRegex(self.browser.text("#matches"), r"^0 of .* the page lacks \d+ more")

    def test_the_plot_follows_the_chosen_block(self):
        self.record_scene("jobs 400", "--alloc", "start_job")
        self.open()
        for block in (1, 399):
            self.search(f"#{block} progress")
            self.browser.click("#rows tr", having=f"start_job#{block}.progress")
            self.assertEqual(self.browser.text("#plot-note"), f"of start_job#{block}")
            self.browser.click("#plot-fit")
            self.browser.click("#plot", 0.7)
            self.assertIn(f"start_job#{block}.progress", self.browser.text("#summary"))
            self.browser.click("#zoom-reset")

    def test_calls_and_system_calls_have_labels_and_colours_of_their_own(self):
        self.record_subject("journal.c", "-w", "record", "--io", "--call", "commit", "--call", "flush",
                            arguments=["file"])
        self.open()
        self.browser.evaluate("""{
            window.labels = [];
            const pen = timeline.getContext('2d');
            pen.fillText = (text, x, y) => labels.push([text, y]);
        }""")
        self.choose("#axis", 1)
        rows = dict(self.browser.evaluate("labels"))
        self.assertLess(rows["commit"], rows["flush"])
        self.assertLess(rows["flush"], rows["fsync"])
        self.assertRegex(self.browser.text("#legend"), "call.*system call")
        colours = self.browser.evaluate("[...legend.querySelectorAll('i')].map(each => getComputedStyle(each).color)")
        self.assertEqual(len(set(colours)), 4)
        self.browser.click("#points tr", having="flush")
        self.assertEqual([text.split("(")[0] for text in self.listed()], ["flush", "flush"])
