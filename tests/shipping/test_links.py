"""The guide's links and the manual's references lead somewhere, in the source tree and after `make install`."""

import re
from collections import Counter
from urllib.parse import unquote

from support import BUILD, ROOT, TestCase, needs_program, run


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings: a heading that repeats gets a number."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ +(.*)", prose(page)):
        text = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        name = re.sub(r"[^\w -]", "", text.strip().lower()).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def relative_links(page):
    text = re.sub(r"(?m)^    .*|(`+)(?:(?!\n\n)[\s\S])+?\1", "", prose(page))
    found = re.findall(r"\]\(([^)\s]+)[^)]*\)", text) + re.findall(r"(?m)^\[[^]]+\]: +(\S+)", text)
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def broken_links(folder):
    for page in [folder / "README.md", *sorted(folder.glob("docs/*.md"))]:
        for link in relative_links(page):
            name, _, anchor = unquote(link).partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                yield f"{page.relative_to(folder)}: {link}"


class Links(TestCase):
    maxDiff = None

    def install(self):
        run([ROOT / "scripts/install", BUILD], env={"PREFIX": str(self.folder), "DESTDIR": ""})
        return self.folder / "share"

    def test_a_missing_file_or_heading_is_found(self):
        (self.folder / "docs").mkdir()
        (self.folder / "docs/a.md").write_text("# What `--io` does\n\n```\n# No heading\n```\n[up](../README.md)\n")
        (self.folder / "README.md").write_text(
            "[good](docs/a.md#what---io-does) `code[1](2)` [`file`](docs/b.md) [a\nheading](docs/a.md#no-heading)\n")
        self.assertEqual(list(broken_links(self.folder)), ["README.md: docs/b.md", "README.md: docs/a.md#no-heading"])

    def test_in_the_source_tree(self):
        self.assertEqual(list(broken_links(ROOT)), [])

    def test_in_an_installed_tree(self):
        self.assertEqual(list(broken_links(self.install() / "doc/ichnaea")), [])

    @needs_program("scdoc")
    def test_the_manual_cites_only_what_is_installed(self):
        share = self.install()
        cited = set()
        for source in ROOT.glob("docs/man/*.scd"):
            text = source.read_text()
            cited |= {f"doc/ichnaea/{name}" for name in re.findall(r"[A-Za-z/-]+\.md|docs/[a-z./-]+", text)}
            cited |= {f"man/man{section}/{name}.{section}"
                      for name, section in re.findall(r"\*(ichnaea[a-z-]*)\*\((\d)\)", text)}
        self.assertLessEqual({"doc/ichnaea/docs/terms.md", "man/man1/ichnaea-log.1"}, cited)
        self.assertEqual({name for name in cited if not (share / name).exists()}, set())
