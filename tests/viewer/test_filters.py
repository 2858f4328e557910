"""The filter box and the heat map's cells."""

from pathlib import Path

from viewer_case import SCENES, ViewerTest

BOTH = "server.retries 0 -> 3, .timeout 0 -> 15"
NEGATIVE = "server.timeout 15 -> -15"
RELOADED = "server.timeout -15 -> 150"
READ = "server.timeout = 150"


def line_of(text):
    return 1 + next(number for number, line in enumerate(Path(SCENES).read_text().splitlines()) if text in line)


class Filters(ViewerTest):
    def setUp(self):
        super().setUp()
        self.record_scene("configure", "-w", "server")
        self.open()

    def test_words(self):
        for words, expected in [
                ("server.timeout write", [BOTH, NEGATIVE, RELOADED]),
                ("  Server.Timeout   READ ", [READ]),
                (f"scenes.c:{line_of('server.timeout = timeout')}", [NEGATIVE, RELOADED]),
                (f"tests/scenes.c:{line_of('set_timeout(150)')}:5:", [RELOADED]),
                (f"scenes.c:{line_of('set_timeout(150)') // 10}", []),
                (f"scenes.c:{line_of('set_both(3, 15)')}-{line_of('set_timeout(-15)')}", [BOTH, NEGATIVE]),
                ("reload", [RELOADED]),
                ("reload()", [RELOADED]),
                ("set_timeout !reload", [NEGATIVE]),
                ("15", [BOTH, NEGATIVE]),
                ("-15", [NEGATIVE, RELOADED]),
                ("0x96", [RELOADED, READ]),
                ("#4", [RELOADED]),
                ('"-> -15"', [NEGATIVE]),
                ("(*[\\", [])]:
            with self.subTest(words=words):
                self.search(words)
                self.assertEqual(self.rows(), expected)

    def test_the_last_of_many_fields_that_one_write_covers(self):
        self.search("limits[39]")
        self.assertEqual(len(self.rows()), 1)
        self.search(" ")
        self.browser.click('#heat td[title$="server.limits[39]"]')
        self.assertEqual(len(self.rows()), 1)
        self.assertIn("clear_limits", self.browser.text("#stack"))
        self.assertIn("limits[0]", self.browser.text("#state tr:nth-child(2)"))

    def test_a_cell_s_filter_shows_and_can_be_removed(self):
        everything = self.rows()
        self.browser.click('#heat td[title^="set_timeout"]')
        self.assertEqual(self.rows(), [NEGATIVE, RELOADED])
        self.browser.evaluate("scrollTo(0, 1e6)")
        self.assertTrue(self.is_on_screen("#chips button"))
        self.browser.click("#chips button", having="server.timeout by set_timeout")
        self.assertEqual(self.rows(), everything)
        self.assertEqual(self.browser.text("#chips"), "")

    def test_words_narrow_the_heat_map(self):
        self.search("reload")
        self.assertEqual(self.browser.text("#heat").split(), ["set_timeout", "server.timeout", "2", "w"])
