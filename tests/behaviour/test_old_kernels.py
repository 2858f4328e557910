"""Before Linux 6.11 the runtime cannot ask about one mapping, so it keeps track of them all."""

from driver import FOLDER, Behaviour
from support import ICHNAEA, ROOT, TestCase, compile_subject, on_each_backend, run


@on_each_backend
class WithoutMapQueries(TestCase):
    def check_churn(self, *flags):
        # The runtime lets its own calls past a filter that the program installs, so this one comes before `record`.
        launcher = compile_subject(ROOT / "bench" / "subjects" / "no_procmap_query.c")
        behaviour = Behaviour("mappings_churn.c", *flags)
        traced = run([launcher, ICHNAEA, "record", *self.backend_options, *behaviour.words("record"), "--",
                      *behaviour.command], cwd=self.folder)
        behaviour.check_trace(self.trace, traced.stdout)

    def test_objects_are_armed_while_mappings_change(self):
        self.check_churn()

    def test_the_same_with_a_second_thread(self):
        self.check_churn(FOLDER / "libraries" / "idle_thread.c")
