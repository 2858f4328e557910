"""This build reads the traces of each release, and records the programs that were built with its header."""

import csv
import gzip
import json

from support import INCLUDE, ROOT, TestCase, accesses, events, functions, info, run, value

RELEASES = sorted((ROOT / "tests/shipping/releases").iterdir())
CRASHES = {"0.1.0": [("SIGSEGV", "crashed.c", 15), ("SIGABRT", "crashed.c", 11)],
           "0.2.0": [("SIGSEGV", "crashed.c", 23)]}


def narrowed(found, kept):
    """`found` without the keys that `kept` lacks, since a later release may add some."""
    if isinstance(found, dict) and isinstance(kept, dict):
        return {key: narrowed(found[key], kept[key]) for key in found if key in kept}
    if isinstance(found, list) and isinstance(kept, list) and len(found) == len(kept):
        return list(map(narrowed, found, kept))
    return found


def releases_with(name):
    """Earlier releases lack the files of what they could not yet do."""
    found = [release for release in RELEASES if (release / name).exists()]
    assert found, name
    return found


def kept_text(release, name):
    return gzip.decompress((release / f"{name}.gz").read_bytes()).decode("utf-8-sig")


def kept_events(release, name):
    return list(map(json.loads, kept_text(release, f"{name}.jsonl").splitlines()))


def story(trace):
    """Who changed what, and the marks."""
    changes = [(event["object"], event.get("field"), event["via"], event["new"],
                next(name for name in functions(event) if name in ("deposit", "book", "audit", "read_owner", "main")))
               for event in accesses(trace, "--kind", "write,update")]
    return changes, [event["name"] for event in events(trace, "--kind", "mark") if event["name"] == "opened"]


class OldTraces(TestCase):
    def test_events_read_as_they_did(self):
        for release in RELEASES:
            kept = kept_events(release, "annotated")
            self.assertEqual(narrowed(events(release / "annotated.sealed"), kept), kept)
            verdict = info(release / "annotated.sealed")
            self.assertEqual((verdict["complete"], verdict["verified"], verdict["events"]), (True, True, len(kept)))

    def test_a_raw_one_reads_as_it_did_and_can_be_sealed(self):
        """Its program is gone, and with it the names of functions and fields."""
        keys = {"seq", "kind", "pid", "tid", "object", "offset", "size", "via", "old", "new", "value", "name"}
        for release in RELEASES:
            self.trace.write_bytes(gzip.decompress((release / "annotated.raw.gz").read_bytes()))
            kept = [{key: event[key] for key in keys & event.keys()} for event in kept_events(release, "annotated.raw")]
            for sealed in (False, True):
                self.assertEqual(narrowed(events(self.trace), kept), kept)
                self.assertEqual([info(self.trace)[key] for key in ("complete", "verified", "sealed")],
                                 [True, True, sealed])
                self.ichnaea("seal")

    def test_a_raw_one_of_version_2_is_carried_on_from_its_checkpoint(self):
        """It is of tests/cli/subjects/marathon.c, told `mixed 300`, `count 16000` and `mixed 20`."""
        self.trace.write_bytes(gzip.decompress((ROOT / "tests/shipping/checkpointed.raw.gz").read_bytes()))
        for sealed in (False, True):
            facts = info(self.trace)
            self.assertEqual([facts[key] for key in ("complete", "verified", "sealed")], [True, True, sealed])
            self.assertEqual({kind: count for kind, count in facts["kinds"].items() if count},
                             {"write": 16960, "watch": 322, "unwatch": 322, "call": 320, "return": 320})
            stores = events(self.trace, "--kind", "write", "--object", "counter")
            self.assertEqual([value(event["new"]) for event in stores], list(range(1, 16321)))
            self.ichnaea("seal")

    def test_counts_are_whole(self):
        for release in RELEASES:
            self.assertEqual(info(release / "counted.sealed")["reasons"], [])
            self.assertIn("deposit", self.ichnaea("report", "-i", release / "counted.sealed").stdout)

    def test_crashes_are_told(self):
        for release in RELEASES:
            facts = info(release / "crashed.sealed")
            self.assertEqual([(each["signal"], each["frame"]["file"], each["frame"]["line"])
                              for each in facts["processes"]],
                             CRASHES[release.name])
            self.assertEqual((facts["complete"], facts["verified"]), (True, "--misuse" not in facts["options"]))

    def test_misuse_reads_as_it_did(self):
        for release in releases_with("crashed.jsonl.gz"):
            kept = kept_events(release, "crashed")
            self.assertEqual(narrowed(events(release / "crashed.sealed"), kept), kept)
            self.assertRegex(self.ichnaea("check", release / "crashed.sealed", status=1).stdout,
                             r"(?s)outside a block.*crashed.c:16.*after free.*crashed.c:18")

    def test_races_are_found_as_they_were(self):
        for release in releases_with("annotated.races.json.gz"):
            kept = json.loads(kept_text(release, "annotated.races.json"))["races"]
            found = json.loads(self.ichnaea("races", "--json", release / "annotated.sealed", status=1).stdout)["races"]
            keys = ("object", "field", "grade", "count", "first", "second")
            kept = [{key: race[key] for key in keys} for race in kept]
            self.assertEqual(narrowed(found, kept), kept)

    def test_csv_rows_keep_their_run_ids_and_site_keys(self):
        for release in releases_with("annotated.csv.gz"):
            kept = list(csv.DictReader(kept_text(release, "annotated.csv").splitlines()))
            text = self.ichnaea("export", "--format", "csv", "-o", "-", release / "annotated.sealed").stdout
            self.assertEqual(narrowed(list(csv.DictReader(text.splitlines())), kept), kept)

    def test_a_hunt_keeps_its_conclusion(self):
        for release in releases_with("hunted.sealed"):
            self.assertIn("0 bytes past its end",
                          self.ichnaea("export", "--format", "html", "-o", "-", release / "hunted.sealed").stdout)

    def test_every_command_reads_them(self):
        for release in RELEASES:
            trace = release / "annotated.sealed"
            for command in (["log"], ["report"], ["show", "account"], ["check", "--learn"],
                            ["export", "--format", "folded", "-o", "-"]):
                self.assertIn("deposit", self.ichnaea(*command, "-i", trace).stdout)
            self.ichnaea("diff", trace, trace)


class OldPrograms(TestCase):
    def check(self, release, headers):
        run(["cc", "-g", "-O2", f"-I{headers}", release / "annotated.c", "-o", "program"], cwd=self.folder)
        self.assertEqual(self.record("--", "./program").stdout, run([self.folder / "program"]).stdout)
        self.assertEqual(story(self.trace), story(release / "annotated.sealed"))
        self.assertEqual({change[0] for change in story(self.trace)[0]}, {"account", "*newest", "total"})

    def test_built_with_their_own_header(self):
        for release in RELEASES:
            (self.folder / "ichnaea.h").write_bytes(gzip.decompress((release / "ichnaea.h.gz").read_bytes()))
            self.check(release, self.folder)

    def test_built_with_the_present_header(self):
        for release in RELEASES:
            self.check(release, INCLUDE)
