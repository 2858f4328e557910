"""-w 0xADDRESS/SIZE is armed whenever the program has memory there."""

from pathlib import Path

from support import ICHNAEA, TestCase, accesses, compile_subject, info, on_each_backend, run, skip, value

PLACE = "0x30000000"


def arriving(*flags):
    return compile_subject("arriving.c", "-O0", *flags)


class AddressCase(TestCase):
    def assert_stores(self, stores, objects=1):
        written = [value(event["new"]) for event in accesses(self.trace) if event["kind"] == "write"]
        self.assertEqual(written, list(range(1, stores + 1)))
        summary = info(self.trace)
        self.assertEqual((summary["complete"], summary["verified"]), (True, True))
        self.assertEqual(len({event["id"] for event in accesses(self.trace)}), objects)

    def record_unrandomised(self, *arguments, **options):
        if run(["setarch", "-R", "true"], status=None).returncode != 0:
            skip("address randomisation cannot be turned off")
        return run(["setarch", "-R", ICHNAEA, "record", *self.backend_options, *arguments], cwd=self.folder, **options)


@on_each_backend
class Arrivals(AddressCase):
    def test_each_way_to_map_a_fixed_address(self):
        for way, stores, objects in [("mmap", 2, 1), ("again", 3, 3), ("mprotect", 1, 1), ("move", 1, 1),
                                     ("grow", 1, 1), ("shmat", 1, 1), ("fork", 2, 2)]:
            with self.subTest(way):
                self.record("-w", f"{PLACE}/4", arriving(), way)
                self.assert_stores(stores, objects)

    def test_no_other_thread_gets_in_first(self):
        self.record("-w", f"{PLACE}/4", arriving(), "thread")
        self.assert_stores(200, 200)

    def test_addresses_that_the_system_chooses(self):
        environment = {"LIBRARY": str(arriving("-shared", "-fPIC"))}
        for way in ("static", "brk", "stack", "dlopen"):
            with self.subTest(way):
                address = self.record_unrandomised("-w", f"{PLACE}/4", arriving(), way, env=environment,
                                                   status=125).stdout.strip()
                self.record_unrandomised("-w", f"{address}/4", "--writes", arriving(), way, env=environment)
                self.assert_stores(1)

    def test_it_outlasts_a_heap_block(self):
        options = ["--alloc", "by_brk", arriving(), "malloc"]
        address = self.record_unrandomised(*options).stdout.strip()
        self.record_unrandomised("-w", f"{address}/4", *options)
        self.assert_stores(1)

    def test_a_range_whose_memory_comes_in_two_parts(self):
        self.record("-w", f"{PLACE}/8192", arriving(), "halves")
        self.assert_stores(2, 2)
        self.assertEqual([event["offset"] for event in accesses(self.trace)], [0, 4096])


class Absences(AddressCase):
    def test_one_that_never_has_memory(self):
        said = self.record("-w", f"{PLACE}/4", arriving(), status=125).stderr
        self.assertIn(f"cannot watch {PLACE}: the program never had memory mapped", said)
        self.assertNotIn("randomisation", said)
        self.assertFalse(info(self.trace)["complete"])

    def test_memory_behind_a_hole_is_not_missed_in_silence(self):
        self.record("-w", "0x2ffffff0/64", arriving(), "mmap", status=125)
        self.assertIn(f"was not watched from {PLACE} on", " ".join(info(self.trace)["reasons"]))

    def test_an_address_from_a_debugger(self):
        if Path("/proc/sys/kernel/randomize_va_space").read_text().strip() != "2":
            skip("addresses are not randomised")
        for way, flags in [("static", []), ("brk", []), ("stack", []), ("brk", ["-no-pie"])]:
            with self.subTest(way, flags=flags):
                address = self.record_unrandomised(arriving(*flags), way).stdout.strip()
                said = self.record("-w", f"{address}/4", arriving(*flags), status=125).stderr
                self.assertRegex(said, "address randomisation.*setarch -R ichnaea record")

    def test_a_wrapper_passes_it_on(self):
        self.record("-w", f"{PLACE}/4", "sh", "-c", f"{arriving()} mmap; true")
        self.assert_stores(2)
