"""Language runtimes print what they print natively."""

from pathlib import Path

from programs.case import ProgramTest
from support import accesses, needs_program, on_each_backend, run, value

SUBJECTS = Path(__file__).parent / "subjects"


class LanguageTest(ProgramTest):
    def compare(self, title, specs, command):
        native = run(command, cwd=self.folder)
        self.assertIn("finished", native.stdout)
        self.assertEqual(run([*self.recorder(*specs), *command], cwd=self.folder, timeout=240).stdout, native.stdout)
        self.check_trace(title, specs)


@on_each_backend
class Node(LanguageTest):
    @needs_program("node")
    def test_compiled_code_workers_and_children(self):
        self.compare("Node.js", ["libc.so.6:environ"], ["node", SUBJECTS / "exercise.cjs"])


@on_each_backend
class Java(LanguageTest):
    @needs_program("javac")
    def test_compiled_code_faults_and_collections(self):
        run(["javac", "-d", self.folder, SUBJECTS / "Exercise.java"])
        self.compare("OpenJDK", ["libc.so.6:environ", "Threads::_number_of_threads"],
                     ["java", "-Xmx64m", "-cp", self.folder, "Exercise"])


class Bash(LanguageTest):
    def test_pipelines_traps_and_jobs(self):
        self.compare("bash", ["last_command_exit_value"], ["bash", SUBJECTS / "exercise.sh"])
        stored = {value(event["new"]) for event in accesses(self.trace, "--kind", "write")}
        self.assertLessEqual({*range(40, 60), 128 + 15}, stored)
