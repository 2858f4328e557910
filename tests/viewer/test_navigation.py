"""The address, the list of events, the keyboard and a narrow window."""

from viewer_case import ViewerTest

FOCUSED = "document.activeElement.dataset.key"


class Navigation(ViewerTest):
    def setUp(self):
        super().setUp()
        self.record_scene("jobs 100", "--alloc", "start_job")

    def appearance(self):
        return [self.browser.text(part) for part in ("#details", "#list-note", "#filters", "#plot-note")] + \
            self.browser.evaluate("[search.value, axis.value, ruler.toDataURL()]")

    def test_reloading_a_copied_link_and_going_back_keep_the_view(self):
        self.open()
        views = [self.appearance()]
        for action in (lambda: self.choose("#axis", 1),
                       lambda: self.browser.click('#heat td[title^="run_jobs"]'),
                       lambda: self.search("write !#2 !&é"),
                       lambda: self.browser.click("#rows tr:nth-child(9)"),
                       lambda: self.browser.click("#zoom-in"),
                       lambda: self.browser.click("#details button", having="Only this object")):
            action()
            self.assertNotIn(self.appearance(), views)
            views.append(self.appearance())
        self.browser.load("Page.reload")
        self.assertEqual(self.appearance(), views[-1])
        link = self.browser.evaluate("location.hash")
        for view in reversed(views[:-1]):
            self.browser.travel(-1)
            self.assertEqual(self.appearance(), view)
        self.browser.travel(1)
        self.assertEqual(self.appearance(), views[1])
        self.browser.open(self.page, link)
        self.assertEqual(self.appearance(), views[-1])

    def test_a_run_of_steps_is_one_entry_of_the_history(self):
        self.open("#139")
        for _ in range(250):
            self.browser.press("ArrowRight")
        self.browser.evaluate("""new Promise(function wait(done) {
            location.hash == '#event=389' ? done() : setTimeout(wait, 20, done);
        })""")
        self.browser.travel(-1)
        self.assertEqual(self.chosen(), 139)

    def test_an_address_that_makes_no_sense_is_ignored(self):
        self.open()
        usual = self.appearance()
        self.browser.open(self.page, "#event=x&from=9&to=1&object=999&finding=7&plot=%&field=a&axis=")
        self.assertEqual(self.appearance(), usual)

    def test_the_list_scrolls_through_every_event_and_follows_the_selection(self):
        self.open("#1200")
        self.assertTrue(self.is_on_screen("#rows .chosen"))
        for top, seq in ((1e6, 2300), (0, 1), (20 * 700, 705)):
            self.browser.evaluate(f"document.getElementById('list-box').scrollTop = {top}")
            self.browser.settle()
            self.assertTrue(self.is_on_screen(f'#rows [data-key="{seq}"]'))
        self.browser.press("ArrowLeft")
        self.assertTrue(self.is_on_screen('#rows .chosen[data-key="1199"]'))

    def test_the_keyboard_keeps_its_focus(self):
        self.open("#139")
        self.browser.evaluate("""document.querySelector('#rows [data-key="141"]').focus()""")
        for key, seq in (("Enter", 141), ("ArrowDown", 142), ("PageDown", 154), ("End", 2300), ("Home", 1)):
            self.browser.press(key)
            self.browser.settle()
            self.assertEqual((self.chosen(), self.browser.evaluate(FOCUSED)), (seq, str(seq)))
        self.browser.click('#rows [data-key="5"]')
        self.browser.evaluate("""document.querySelector('#state [data-key="id"]').focus()""")
        self.browser.press("Enter")
        self.assertEqual((self.chosen(), self.browser.evaluate(FOCUSED)), (2, "id"))

    def test_the_chosen_event_is_on_screen_in_a_narrow_window(self):
        self.browser.resize(800, 600)
        self.open("#139")
        self.assertTrue(self.is_on_screen("#summary"))
        self.browser.click('#rows [data-key="142"]')
        self.assertEqual(self.chosen(), 142)
        self.assertTrue(self.is_on_screen("#summary"))
        self.assertTrue(self.is_on_screen("#rows .chosen"))
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 800)
