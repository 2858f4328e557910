from support.recordings import ReadingTest


def counts(rows, key):
    return {row.get(key): (row["reads"], row["writes"]) for row in rows}


class Views(ReadingTest):
    def rows(self, view, *filters):
        return self.answer("report", "--by", view, *filters)["rows"]

    def test_each_view_counts_the_same_accesses(self):
        self.record_settings("-w", "idle", overrun=True)
        self.assertEqual(counts(self.rows("object"), "object"), {"settings": (12, 36), "idle": (0, 0)})
        self.assertEqual(list(counts(self.rows("thread"), "tid").values()), [(12, 36)])
        self.assertEqual(list(counts(self.rows("tree"), "function").values()), [(12, 36)])
        site, = self.rows("site", "--function", "set_name")
        self.assertEqual((site["function"], site["file"], site["writes"], site["fields"]),
                         ("set_name", "settings.c", 12, ["settings.name", "settings.timeout"]))
        fields = {row["field"]: row for row in self.rows("field")}
        self.assertEqual(fields["timeout"]["writers"], ["load", "set_name"])
        self.assertEqual(fields["timeout"]["readers"], ["get_timeout"])
        self.assertEqual(fields["limits[1].max"]["writes"], 10)
        self.assertEqual(self.rows("field", "--changes", "--function", "load", "--field", "level")[0]["field"], "level")

    def test_text(self):
        self.record_settings("-w", "idle", overrun=True)
        self.assertRegex(self.ichnaea("report").stdout,
                         r" 12 +set_name settings.c:\d+ +settings.name, settings.timeout")
        self.assertRegex(self.ichnaea("report", "--by", "object").stdout, "idle +watched, never touched")
        self.assertRegex(self.ichnaea("report", "--by", "tree").stdout, r"main.*\n.* 20 +raise_limit")
        self.assertIn("site, object, field", self.ichnaea("report", "--by", "colour", status=2).stderr)

    def test_a_long_array_is_one_field(self):
        self.record_subject("settings.c", "-w", "table", "-w", "ticks")
        self.assertEqual(counts(self.rows("field"), "field"), {"[*].key": (0, 300), "[*]": (0, 300)})

    def test_count_trace(self):
        self.record_settings("--count")
        self.assertEqual(counts(self.rows("site", "--function", "set_name"), "function"), {"set_name": (0, 2)})
        self.assertIn("--count", self.ichnaea("report", "--tid", 1, status=2).stderr)

    def test_io_has_counts_and_durations(self):
        self.record_subject("journal.c", "--io", arguments=["file"])
        sync, = (row for row in self.answer("report")["activity"] if row["name"] == "fsync")
        self.assertEqual((sync["kind"], sync["count"], sync["site"]["function"]), ("syscall", 2, "flush"))
        self.assertGreater(sync["total_ns"], sync["longest_ns"])

    def test_a_kind_that_is_no_access_has_no_table_of_accesses(self):
        self.record_settings("--call", "load")
        self.assertRegex(self.ichnaea("report", "--kind", "call").stdout, r"^ +count .*\n +1 .*load\n$")
        self.assertIn("no access passes", self.ichnaea("report", "--kind", "call,update").stdout)

    def test_names_cannot_command_a_terminal(self):
        self.record_awkward_names()
        for view in ("site", "object", "field", "thread", "tree"):
            text = self.ichnaea("report", "--by", view).stdout
            self.assertIn(r"\x1b[2J", text)
            self.assert_terminal_safe(text)


class Races(ReadingTest):
    def test_only_a_real_lost_update_is_reported(self):
        names = ["balance", "locked", "owner", "reset", "added", "swapped", "slots"]
        self.record_subject("interleavings.c", *(f"--watch={name}" for name in names))
        report = self.answer("report")
        lost, = report["lost_updates"]
        self.assertEqual((lost["object"], lost["count"]), ("balance", 1))
        self.assertEqual([lost[step]["value"] for step in ("read", "lost", "overwrite")],
                         ["64000000", "69000000", "6e000000"])
        self.assertEqual({field["object"]: field["atomic"] for field in report["shared_fields"]},
                         {"balance": False, "locked": False, "owner": False, "reset": False, "added": True,
                          "swapped": True})
        self.assertEqual(self.answer("report", "--kind", "write")["lost_updates"], [lost])
        self.assertRegex(self.ichnaea("report").stdout, r"balance: 1 lost update at deposit .*\n.* read 100 ")

    def test_a_forked_copy_is_not_shared(self):
        self.record_subject("copies.c", "-w", "pair")
        self.assertEqual(self.answer("report")["shared_fields"], [])
