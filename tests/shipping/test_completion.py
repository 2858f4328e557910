"""What `ichnaea --complete` offers, and what pressing Tab then does in each shell."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import termios
import threading
from pathlib import Path

from support import ICHNAEA, ROOT, TestCase, compile_subject, needs_program, run, skip
from support.help_text import commands, options

OLD_TRACE = ROOT / "tests/shipping/releases/0.1.0/annotated.sealed"


class Answers(TestCase):
    def answer(self, *words):
        result = self.ichnaea("--complete", *words)
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def complete(self, *words):
        kind, *lines = self.answer(*words)
        self.assertRegex(kind, "^words ")
        return {line.split("\t")[0] for line in lines}

    def test_commands_and_options(self):
        self.assertEqual(self.complete(""), set(commands()))
        self.assertEqual(self.complete("help", ""), set(commands()))
        for command in commands():
            self.assertEqual(self.complete(command, "--"), options(command))
        self.assertIn("--stacks\tPrint the whole call stack under each event", self.answer("log", "-"))

    def test_choices(self):
        self.assertEqual(self.complete("record", "--backend", ""), {"auto", "pkey", "mprotect"})
        self.assertEqual(self.complete("log", "--color="), {"auto", "always", "never"})
        self.assertEqual(self.complete("control", ""), {"pause", "resume", "detach"})
        self.assertLessEqual({str(os.getpid())}, self.complete("record", "-p", ""))

    def test_choices_are_those_that_the_command_takes(self):
        for words in (("log", "--kind"), ("report", "--by"), ("export", "-o", "out", "--format")):
            with self.subTest(words):
                complaint = self.ichnaea(*words, "?", status=2).stderr
                listed = re.search(r"(\w+(, | or | and )){3,}\w+", complaint)[0]
                self.assertEqual(self.complete(*words, ""), set(re.split(r", | or | and ", listed)))

    def test_what_the_shell_is_left_to_complete(self):
        for words, kind in [
            (["log", ""], "files "), (["log", "--color", ""], "files "), (["log", "--input=a"], "files --input="),
            (["log", "-sia"], "files -si"), (["show", "config", ""], "files "), (["diff", "a", ""], "files "),
            (["log", "a", ""], "words "), (["symbols", "--debug-dir", ""], "folders "), (["hunt", ""], "program 2"),
            (["record", "-qw", "config", "--", "-"], "program 5"), (["record", "-w", "x", "ls", "--wr"], "program 4"),
        ]:
            with self.subTest(words):
                self.assertEqual(self.answer(*words), [kind])

    def test_names_in_the_trace(self):
        self.assertEqual(self.complete("show", ""), set())
        for option in options("log") - {"--kind", "--color"}:
            self.assertEqual(self.answer("log", option, "")[1:], [], option)
        shutil.copy(OLD_TRACE, self.folder / "old")
        for trace in (["old"], ["-i", "old"], ["--input=old"]):
            self.assertLessEqual({"account", "*newest"}, self.complete("log", *trace, "--object", ""))
        self.assertIn("main", self.complete("report", "old", "--function", ""))
        self.assertIn("annotated.c", self.complete("log", "old", "--line", ""))


class Shells(TestCase):
    # What is typed before Tab, and the arguments that the line then has.
    CASES = [
        ("reco", ["record"]),
        ("help doc", ["help", "doctor"]),
        ("record -w libc.so.6:optind --wri", ["record", "-w", "libc.so.6:optind", "--writes"]),
        ("record --backend mp", ["record", "--backend", "mprotect"]),
        ("record --backend=mp", ["record", "--backend=mprotect"]),
        ("log --kind read,upd", ["log", "--kind", "read,update"]),
        ("log a\\ tr", ["log", "a trace"]),
        ("log --input=a\\ tr", ["log", "--input=a trace"]),
        ("hunt --debug-dir a", ["hunt", "--debug-dir", "a folder/"]),
        ("log 'a trace' --object acc", ["log", "a trace", "--object", "account"]),
        ("show -i a\\ trace \\*new", ["show", "-i", "a trace", "*newest"]),
        ("show -i a\\ trace '*new", ["show", "-i", "a trace", "*newest"]),
        ("show store::to", ["show", "store::total"]),
        ("record -w x -- uniquely_na", ["record", "-w", "x", "--", "uniquely_named"]),
        ("record --depth=3 uniquely_named --wri", ["record", "--depth=3", "uniquely_named", "--wri"]),
        ("hunt uniquely_named a\\ tr", ["hunt", "uniquely_named", "a trace"]),
    ]

    def setUp(self):
        super().setUp()
        shutil.copy(OLD_TRACE, self.folder / "a trace")
        self.record("-w", "store::total", "--", compile_subject("awkward_names.cc", "-O0"))
        (self.folder / "a folder").mkdir()
        self.home = self.folder / "home"
        (self.home / "bin").mkdir(parents=True)
        (self.home / "bin/ichnaea").symlink_to(ICHNAEA)
        for name, text in (("uniquely_named", ""), ("keep", 'shift; (IFS="|"; echo "$*") >>"$HOME/lines"')):
            (self.home / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
            (self.home / "bin" / name).chmod(0o755)

    def assert_completes(self, shell, start):
        """Types each case and Tab, and then Ctrl-A and `keep`, which notes the line's words."""
        keys = start + "\n" + "".join(f"ichnaea {typed}\t\x01keep \n" for typed, _ in self.CASES) + "exit 0\n"
        outside, inside = pty.openpty()
        screen = []

        def drain():
            with contextlib.suppress(OSError):
                while piece := os.read(outside, 1 << 16):
                    screen.append(piece)

        reader = threading.Thread(target=drain)
        reader.start()
        os.write(outside, keys.encode())
        try:
            run(["env", "-i", f"HOME={self.home}", f"PATH={self.home}/bin:/usr/bin:/bin", "TERM=vt100",
                 shutil.which(shell[0]), *shell[1:]],
                stdin=inside, stdout=inside, stderr=inside, input=None, cwd=self.folder,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY))
        except AssertionError as failure:
            self.fail(f"{failure}\n{b''.join(screen)[-2000:]!r}")
        finally:
            os.close(inside)
            reader.join()
            os.close(outside)
        lines = [line.split("|") for line in (self.home / "lines").read_text().splitlines()]
        # Zsh takes back the slash after a folder when the next key is no part of a name.
        for line in lines:
            line[-1] = re.sub("^a folder$", "a folder/", line[-1])
        self.assertEqual(lines, [words for _, words in self.CASES], b"".join(screen)[-2000:])

    def test_bash(self):
        self.assert_completes(["bash", "--norc"], f"source '{ROOT}/packaging/ichnaea.bash'")

    def test_bash_with_its_completion_package(self):
        package = Path("/usr/share/bash-completion/bash_completion")
        if not package.exists():
            skip("bash-completion is not installed")
        self.place("ichnaea.bash", ".local/share/bash-completion/completions/ichnaea")
        self.assert_completes(["bash", "--norc"], f"source {package}")

    def place(self, script, name):
        (self.home / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / "packaging" / script, self.home / name)

    @needs_program("zsh")
    def test_zsh(self):
        self.place("ichnaea.zsh", "functions/_ichnaea")
        self.assert_completes(["zsh", "-f"], "bindkey -e; fpath+=~/functions; autoload compinit; compinit -u -D")

    @needs_program("fish")
    def test_fish(self):
        self.place("ichnaea.fish", ".local/share/fish/vendor_completions.d/ichnaea.fish")
        # Without these, fish would start to make completions from every manual page.
        for folder in (".local/share", ".cache"):
            (self.home / folder / "fish/generated_completions").mkdir(parents=True)
        self.assert_completes(["fish"], "set fish_autosuggestion_enabled 0")
