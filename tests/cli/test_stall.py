"""Which accesses `record --stall` holds back, and what falls into the time for which it does."""

from support import ACCESS_KINDS, SUBJECTS, TestCase, compile_subject, events, functions, info, on_each_backend


def holds(trace):
    """Each held access, with the accesses that other threads made while it waited."""
    waiting, found = {}, []
    for event in events(trace):
        if event["kind"] == "sync" and event["name"] == "stall":
            waiting[event["tid"]] = []
        elif event["kind"] in ACCESS_KINDS:
            for tid, meanwhile in waiting.items():
                if tid != event["tid"]:
                    meanwhile.append(event)
            if event.get("held"):
                found.append((event, waiting.pop(event["tid"])))
    return found


def stalls(trace):
    return [event for event in events(trace, "--kind", "sync") if event["name"] == "stall"]


def conflicts(trace):
    return [(held, other) for held, meanwhile in holds(trace) for other in meanwhile
            if held["offset"] == other["offset"] and {held["kind"], other["kind"]} != {"read"}]


@on_each_backend
class Stall(TestCase):
    def run_subject(self, way, *watches):
        program = compile_subject(SUBJECTS / "stalling.c", "-pthread")
        result = self.record("--stall", *(watches or ("-w", "account")), "--", program, way)
        summary = info(self.trace)
        self.assertTrue(summary["complete"] and summary["verified"], summary)
        return result

    def test_one_thread_is_never_held(self):
        self.run_subject("alone")
        self.assertEqual(events(self.trace, "--kind", "sync"), [])

    def test_each_new_stack_is_tried_and_a_busy_one_is_sampled(self):
        self.run_subject("idle")
        held = [event for event, _ in holds(self.trace)]
        self.assertEqual([event["kind"] for event in held if "deposit_once" in functions(event)], ["read", "write"])
        self.assertEqual([event["size"] for event in held if event.get("field", "").startswith("note")], [40])
        self.assertIn(len([event for event in held if "deposit_with_lock" in functions(event)]), range(2, 4000))
        self.assertEqual([event for event in held if event.get("atomic")], [])

    def test_a_neighbour_is_not_held(self):
        self.run_subject("idle", "-w", "account.cents", "-w", "account.note")
        self.assertEqual(len(stalls(self.trace)), len(holds(self.trace)))

    def test_with_writes_only_reads_are_not_held(self):
        self.run_subject("idle", "--writes", "-w", "account")
        self.assertEqual(len(stalls(self.trace)), len(holds(self.trace)))
        self.assertEqual({event["kind"] for event, _ in holds(self.trace)}, {"write"})

    def test_nothing_comes_between_under_a_lock_and_signals_lose_nothing(self):
        self.assertEqual(self.run_subject("locked").stdout, "40000\n")
        self.assertEqual(len({event["tid"] for event, _ in holds(self.trace)}), 2)
        self.assertEqual(conflicts(self.trace), [])

    def test_another_thread_comes_between_without_a_lock(self):
        self.run_subject("race")
        self.assertTrue(any("race_patiently" in functions(held) for held, _ in conflicts(self.trace)))

    def test_another_process_comes_between_in_shared_memory(self):
        self.run_subject("processes", "-w", "shared->cents")
        self.assertTrue(any(held["pid"] != other["pid"] for held, other in conflicts(self.trace)))
