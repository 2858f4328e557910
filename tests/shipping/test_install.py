"""What `make install` and `make deb` deliver. scripts/check-install goes on to install them on the system."""

import re
import shlex
import shutil

from support import BUILD, ICHNAEA, ROOT, TestCase, events, functions, needs_program, run

ANNOTATED = ROOT / "tests/shipping/releases/0.1.0/annotated.c"
VERSION = re.search(r"project\(ichnaea VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def make(*words, **options):
    """`-o all` keeps tests that run side by side from building."""
    return run(["make", "-C", ROOT, "-o", "all", f"BUILD={BUILD}", *words], **options)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


class Install(TestCase):
    def install(self, name="my own tools"):
        prefix = self.folder / name
        make("install", f"PREFIX={prefix}")
        return prefix

    def assert_records(self, command):
        run(["cc", "-g", ROOT / "examples/demo.c", "-o", self.folder / "demo"])
        run([command, "record", "-w", "config", "--", "./demo"], cwd=self.folder)
        self.assertEqual(functions(events(self.trace, "--field", "timeout", "--changes")[-1])[0], "set_name")

    def test_destdir_takes_everything_and_uninstall_takes_it_back(self):
        stage = self.folder / "a stage"
        make("install", "PREFIX=/opt/ichnaea", f"DESTDIR={stage}")
        self.assertLessEqual({"bin/ichnaea", "lib/libichnaea.so", "include/ichnaea.h", "share/man/man1/ichnaea.1",
                              "share/man/man3/ichnaea.3", "share/bash-completion/completions/ichnaea",
                              "share/zsh/site-functions/_ichnaea", "share/fish/vendor_completions.d/ichnaea.fish"},
                             files_under(stage / "opt/ichnaea"))
        make("uninstall", "PREFIX=/opt/ichnaea", f"DESTDIR={stage}")
        self.assertEqual(files_under(stage), set())

    def test_prefix_in_the_home_folder(self):
        make("install", "PREFIX=~/.local", env={"HOME": str(self.folder)})
        self.assertEqual(run([self.folder / ".local/bin/ichnaea", "--version"]).stdout, f"ichnaea {VERSION}\n")

    def test_records_from_awkward_prefixes(self):
        for name in ("plain", "my own tools", "it's 1:2"):
            with self.subTest(name):
                self.assert_records(self.install(name) / "bin/ichnaea")

    def test_records_through_a_link_after_the_tree_has_moved(self):
        moved = self.install().rename(self.folder / "moved")
        (self.folder / "link").symlink_to(moved / "bin/ichnaea")
        self.assert_records("./link")

    def test_missing_library_is_named(self):
        prefix = self.install()
        (prefix / "lib/libichnaea.so").unlink()
        self.assertIn("cannot find libichnaea.so",
                      run([prefix / "bin/ichnaea", "record", "true"], cwd=self.folder, status=125).stderr)

    def test_pkg_config_finds_the_header(self):
        environment = {"PKG_CONFIG_PATH": str(self.install() / "share/pkgconfig")}
        self.assertEqual(run(["pkg-config", "--modversion", "ichnaea"], env=environment).stdout.strip(), VERSION)
        flags = shlex.split(run(["pkg-config", "--cflags", "--libs", "ichnaea"], env=environment).stdout)
        run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", ANNOTATED, *flags, "-o", "program"], cwd=self.folder)
        self.assertEqual(run([self.folder / "program"]).stdout, "shop has 10\n")

    def test_cmake_finds_the_header_and_the_command(self):
        prefix = self.install()
        shutil.copy(ANNOTATED, self.folder)
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(ichnaea 0.1 REQUIRED)\n"
            "add_executable(program annotated.c)\ntarget_link_libraries(program ichnaea::ichnaea)\n"
            "add_custom_target(version ALL COMMAND ichnaea::command --version)\n")
        run(["cmake", "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}"], cwd=self.folder)
        self.assertIn(f"ichnaea {VERSION}", run(["cmake", "--build", "out"], cwd=self.folder).stdout)
        self.assertEqual(run([self.folder / "out/program"]).stdout, "shop has 10\n")

    @needs_program("dpkg-shlibdeps")
    def test_package_has_every_file_and_records(self):
        package = run([ROOT / "scripts/make-deb", BUILD]).stdout.strip()
        self.assertEqual(run(["dpkg-deb", "--field", package, "Version"]).stdout.strip(), VERSION)
        self.assertRegex(run(["dpkg-deb", "--field", package, "Depends"]).stdout, r"libc6 .*libdw1")
        run(["dpkg-deb", "--extract", package, self.folder / "root"])
        packed = {re.sub(r"(\.\d)\.gz$", r"\1", name) for name in files_under(self.folder / "root/usr")}
        self.assertEqual(packed, {name.replace("zsh/site-functions", "zsh/vendor-completions")
                                  for name in files_under(self.install())})
        self.assertLess((self.folder / "root/usr/bin/ichnaea").stat().st_size, ICHNAEA.stat().st_size)
        self.assert_records(self.folder / "root/usr/bin/ichnaea")
