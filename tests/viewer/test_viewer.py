import re

from support import accesses, compile_subject, events
from viewer_case import ViewerTest

INK = """(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
    .filter((red, i, data) => i %% 4 == 0 && red > 180 && data[i + 2] < 100).length)(document.getElementById('%s'))"""

# The pairs of letters or digits that are next to each other in a name, but on different lines of the page.
BROKEN_WORDS = """[...document.querySelectorAll('#details td, #heat th')].flatMap(cell => {
    const letters = [];
    const nodes = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    for (let node; node = nodes.nextNode();) {
        for (let i = 0; i < node.length; i++) {
            const range = new Range();
            range.setStart(node, i);
            range.setEnd(node, i + 1);
            letters.push([node.data[i], range.getBoundingClientRect().top]);
        }
    }
    return letters.slice(1).filter(([letter, top], i) => /^[a-z0-9]{2}$/.test(letters[i][0] + letter) &&
        top != letters[i][1]).map(() => cell.innerText);
})"""

LONG_NAMES = """
struct { struct { long close_after_write, close_after_read; } transport_settings_of_the_listener; } connection;
void configure_local_transport_for_writing(void) { connection.transport_settings_of_the_listener.close_after_write++; }
void configureLocalTransportForReading(void) { connection.transport_settings_of_the_listener.close_after_read++; }
int main(void) { configure_local_transport_for_writing(); configureLocalTransportForReading(); }
"""

TURNS = """package main
var turn int
func main() { done := make(chan bool); go func() { turn = 5; done <- true }(); <-done; turn = 6; println(&turn) }
"""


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

    def test_the_header_s_times_are_those_of_the_events(self):
        self.record_settings()
        self.open()
        units = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
        start, end = (float(number) * units[unit]
                      for number, unit in re.findall(r"(?:from|to) ([\d.]+) (\w+)", self.browser.text("#facts")))
        for seq, expected in ((1, start), (len(events(self.trace)), end)):
            self.browser.open(self.page, f"#{seq}")
            number, unit = re.findall(r", at ([\d.]+) (\w+)", self.browser.text("#details"))[0]
            self.assertAlmostEqual(float(number) * units[unit], expected, delta=(end - start) / 50)

    def test_long_names_are_whole_and_wrap_between_their_words(self):
        (self.folder / "names.c").write_text(LONG_NAMES)
        self.record("-w", "connection", "--", compile_subject(self.folder / "names.c", "-O0"))
        self.open()
        for width in (1280, 1000, 800):
            self.browser.resize(width, 900)
            self.browser.settle()
            self.assertEqual(self.browser.evaluate(BROKEN_WORDS), [])
            self.assertEqual(self.browser.evaluate("""[...document.querySelectorAll('#details, #heat th')]
                .filter(each => each.scrollWidth > each.clientWidth).length"""), 0)

    def test_a_read_by_a_system_call_says_so(self):
        self.record_subject("journal.c", "-w", "record", arguments=["file"])
        self.open()
        self.search("syscall")
        self.assertEqual(len(self.rows()), 1)
        self.assertRegex(self.browser.text("#rows"), r"read.* via p?write")

    def test_the_filter_finds_a_goroutine(self):
        (self.folder / "turns.go").write_text(TURNS)
        self.record("-w", "main.turn", "--", compile_subject(self.folder / "turns.go"))
        self.open()
        self.search(f"g{accesses(self.trace)[0]['goroutine']} write")
        self.assertEqual(self.rows(), ["main.turn 0 -> 5"])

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
        rows = self.rows()
        self.browser.drag("#timeline", 0.3, 0.7)
        self.assertNotEqual(self.rows(), rows)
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
        pid = accesses(self.trace, "--field", "right")[0]["pid"]
        self.assertIn(f"pair in process {pid} after this event", self.browser.text("#details"))
        self.browser.click("#state tr", having="left")
        self.assertIn("pair after this event", self.browser.text("#details"))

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
        self.assertEqual(self.browser.text("#heat-note"), "")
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
        self.assertEqual([text.split("(")[0] for text in self.rows()], ["flush", "flush"])
