"""What the viewer's tests share: a browser, and ways to use the page."""

import re
import tempfile
from pathlib import Path

from browser import Browser
from support import compile_subject
from support.recordings import ReadingTest

SCENES = str(Path(__file__).with_name("scenes.c"))


class ViewerTest(ReadingTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        profile = tempfile.TemporaryDirectory(prefix="ichnaea-browser-", ignore_cleanup_errors=True)
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(Path(profile.name))
        cls.addClassCleanup(cls.browser.close)

    def setUp(self) -> None:
        super().setUp()
        self.browser.errors.clear()
        self.browser.resize(1280, 900)
        self.page = self.folder / "trace.html"

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])
        self.assert_no_referral()

    def assert_no_referral(self) -> None:
        for part in ("#notes", "#findings"):
            self.assertNotRegex(self.browser.text(part), r"`|\bichnaea [a-z]")

    def record_scene(self, scene: str, *options: object, status: int = 0) -> None:
        self.record(*options, "--", compile_subject(SCENES, "-O0"), *scene.split(), status=status)

    def open(self, fragment: str = "", *filters: object) -> None:
        self.ichnaea("export", "-o", self.page, *filters)
        self.browser.open(self.page, fragment)

    def search(self, words: str) -> None:
        """Replaces what the filter box holds."""
        self.browser.click("#search")
        self.browser.evaluate("document.getElementById('search').select()")
        self.browser.call("Input.insertText", text=words)

    def choose(self, selector: str, index: int) -> None:
        self.browser.evaluate(f"""(list => {{
            list.selectedIndex = {index};
            list.dispatchEvent(new Event('change'));
        }})(document.querySelector('{selector}'))""")

    def heading(self) -> str:
        return " ".join(self.browser.text("#details h2").split())

    def chosen(self) -> int:
        """The seq of the event that the page shows."""
        match = re.fullmatch(r"Event (\d+) (?!is not).*", self.heading())
        assert match, self.heading()
        return int(match[1])

    def rows(self) -> list[str]:
        """What the rows of the list say."""
        return list(self.browser.evaluate("[...rows.children].map(row => row.children[3].textContent)"))

    def steps(self) -> list[tuple[str, str]]:
        """Clicks each link of the open finding, and returns its role and the source line that it leads to."""
        found = []
        for seq, role in self.browser.evaluate("""[...document.querySelectorAll('.steps [data-seq]')]
                .map(row => [Number(row.dataset.seq), row.children[1].textContent])"""):
            self.browser.click(f'.steps [data-seq="{seq}"]')
            self.assertEqual(self.chosen(), seq)
            found.append((role, self.browser.text("#source .chosen").split(maxsplit=1)[1].strip()))
        return found

    def is_on_screen(self, selector: str) -> bool:
        """Whether its middle is in the window, and nothing covers it."""
        return bool(self.browser.evaluate(f"""(target => {{
            const box = target.getBoundingClientRect();
            return target.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
        }})(document.querySelector(`{selector}`))"""))
