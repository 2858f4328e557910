"""Configuring the build against a library that is too old names the library, and the version that it takes."""

from support import ROOT, TestCase, run


class OldLibraries(TestCase):
    def refusal(self, **variables):
        # The Makefile's log level hides what CMake says along the way.
        command = ["cmake", "-S", ROOT, "-B", self.folder / "build", "-G", "Ninja", "--log-level=WARNING"]
        return " ".join(run(command, env=variables, status=1).stderr.split())

    def test_one_that_pkg_config_knows(self):
        (self.folder / "libzstd.pc").write_text("Name: zstd\nDescription: old\nVersion: 1.3.8\n")
        self.assertRegex(self.refusal(PKG_CONFIG_PATH=str(self.folder)), r"libzstd >= 1\.4.*1\.3\.8")

    def test_one_that_only_its_header_describes(self):
        (self.folder / "Zydis").mkdir()
        (self.folder / "Zydis/Zydis.h").write_text("#define ZYDIS_VERSION_MAJOR(version) 3\n")
        self.assertIn("needs Zydis 4.0", self.refusal(CFLAGS=f"-I{self.folder}"))
