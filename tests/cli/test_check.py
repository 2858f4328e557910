import unicodedata

from support import compile_subject, run
from support.recordings import ReadingTest


class Check(ReadingTest):
    def check(self, policy, status=0, *options):
        (self.folder / "policy").write_text(policy)
        return self.ichnaea("check", "--policy", "policy", *options, status=status)

    def learn(self):
        policy = self.ichnaea("check", "--learn").stdout
        self.assert_terminal_safe(policy)
        self.check(policy)
        return policy

    def test_verdict(self):
        self.record_settings()
        self.assertEqual(self.answer("check"), {"ok": True, "complete": True, "verified": True, "reasons": []})
        self.record_subject("busy.c", "-w", "queue", "--ring", "64K", arguments=[3000])
        self.assertFalse(self.answer("check", status=1)["complete"])
        self.assertIn("unproven", self.check("write queue: *", 1).stdout)

    def test_a_module_with_brackets_gets_no_second_pair(self):
        """As the vDSO has. Whether its own code has names depends on the kernel, so a program stands in for it."""
        for module, label in {"[tool]": "[tool]", "[tool": "[[tool]", "tool": "[tool]"}.items():
            with self.subTest(module):
                run(["objcopy", "--strip-all", "--keep-symbol=settings", compile_subject("settings.c", "-O0"), module],
                    cwd=self.folder)
                self.record("-w", "settings", f"./{module}")
                self.assertEqual(self.answer("report", "--by", "object")["rows"][0]["writers"], [label])
                self.assertIn(f'write settings: "{label}"', self.learn())
                self.assertEqual(self.offenders("write settings:"), [label])
                # Earlier releases learned this spelling.
                self.assertEqual(self.offenders(f'write settings: "[{module}]"'), [])

    def test_rules(self):
        self.record_settings("-w", "table", overrun=True)
        for policy, expected in {
            "write settings.timeout: load": ["set_name"],
            "write settings.timeout: load, set_*": [],
            "write settings.timeout: load\nwrite settings.timeout: set_name": [],
            "write settings: main": ["load", "raise_limit", "set_name"],
            "read settings.timeout:": ["get_timeout"],
            "write settings.limits[0]:": [],
            "write settings.limits[*].max:": ["raise_limit"],
            "write settings.dirty: raise_limit": [],
            "write set*.mode: main": ["load"],
            "write table[*].hits:\nwrite table[1999]:": [],
            "write table[2299].key:": ["fill"],
        }.items():
            with self.subTest(policy):
                self.assertEqual(self.offenders(policy), expected)
        self.assertRegex(self.check("\ufeff# ours\r\n\r\nwrite\tsettings.timeout:\tload\r\n", 1).stdout,
                         r"policy:3: set_name settings.c:\d+ may not write settings.timeout, but did so 4 times")

    def test_what_cannot_be_judged_is_an_error(self):
        for option, policy, cause in [
            ("-q", "write absent: f", "no object 'absent'"),
            ("-q", "write settings.absent: f", "no field 'absent'"),
            ("-q", "write settings.limits[2]: f", "beyond the end"),
            ("-q", "poke settings: f", "`read` or `write`"),
            ("--writes", "read settings: *", "--writes"),
            ("--changes", "write settings: *", "--changes"),
            ("--count", "write settings.mode: *", "--count"),
        ]:
            with self.subTest(policy):
                self.record_settings(option)
                self.assertRegex(self.check("\n" + policy, 2).stderr, f"line 2: .*{cause}")

    def test_libc_is_not_the_accessor(self):
        self.record_subject("journal.c", "-w", "record", arguments=["file"])
        self.assertEqual(self.offenders("read record: write"), ["commit"])
        self.record_subject("journal.c", "-w", "record", "--depth", 1, arguments=["file"])
        self.assertIn("--depth", self.check("read record: commit", 2).stderr)

    def test_a_learned_policy_catches_the_overrun(self):
        self.record_settings("-w", "table")
        policy = self.learn()
        self.assertIn("write settings.timeout: load\n", policy)
        self.record_settings("-w", "table", overrun=True)
        self.assertEqual(self.offenders(policy), ["set_name"])

    def test_a_learned_policy_keeps_accents(self):
        self.record_subject("accents.c", "--writes", "-w", "réglages", "-w", "合計")
        policy = self.learn()
        self.assertEqual(sorted(policy.splitlines()[2:]),
                         ["write réglages.durée: déjà_vu", "write réglages.größe: ändere",
                          "write réglages: déjà_vu, ändere", "write 合計: ändere"])
        self.record_subject("accents.c", "--writes", "-w", "réglages", "-w", "合計", arguments=["more"])
        self.assertEqual(self.offenders(policy), ["счёт"])
        self.assertEqual(self.offenders(unicodedata.normalize("NFD", policy)), ["счёт"])
        self.assertEqual(self.offenders("write r?glages.durée: d?j?_vu, ????????"), ["счёт"])
        for encoding, warns in {"cp1252": True, "utf-16": False}.items():
            (self.folder / "saved").write_text("write 'r\\xc3\\xa9glages': déjà_vu", encoding)
            self.assertEqual("not UTF-8" in self.ichnaea("check", "--policy", "saved", status=1).stderr, warns)
        # Earlier releases learned this spelling.
        self.assertEqual(self.offenders(r'write "r\xc3\xa9glages.dur\xc3\xa9e": "d\xc3\xa9j\xc3\xa0_vu"'), ["счёт"])

    def test_a_learned_policy_passes_whatever_the_names(self):
        self.record_awkward_names()
        self.assertIn('"store::Map<int, long>::put"', self.learn())
        self.record_subject("settings.c", "-w", "settings.c:settings", "--writes")
        self.assertNotIn("\nread", self.learn())
        self.record_subject("settings.c", "-w", "settings", "--count", flags=["-s", "-rdynamic"])
        self.assertIn('write settings: "[settings]"', self.learn())
