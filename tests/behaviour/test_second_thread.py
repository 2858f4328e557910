"""Programs that have one thread behave the same with a second, though mprotect then guards their pages another way."""

from driver import FOLDER, PATCHED, Behaviour
from support import TestCase, on_each_backend

PROGRAMS = """
    access_sizes advised_page_keeps_its_traits alloc_double_free alloc_family alloc_realloc alloc_use_after_free
    avx2_lanes avx512_lanes branch_through_memory busy_page_is_private_again cache_line_zeroed coroutine_small_stack
    crash_is_last_event discarded_page_is_a_write exec_in_every_way fault_handler_sees_real_faults fault_within_string
    fork_has_own_history gather_faults_midway got_on_the_page io_calls io_other_calls kernel_clamped_sizes
    kernel_copies_within_process kernel_finds_futex_page kernel_interrupted_sleep kernel_keeps_registers
    kernel_nested_pointers kernel_partial_fault kernel_paths_and_structs kernel_read_and_write kernel_requests
    kernel_semaphore_values kernel_touches_neighbour kernel_vectors libc_copies libc_global local_ends_with_frame
    local_on_own_pages local_with_writes_only locked_operations mapping_break mapping_by_shmat mapping_call_fails
    mapping_fails_to_move mapping_protected mapping_remapped mapping_unmapped mappings_churn neighbour_across_fork
    neighbour_becomes_watched neighbour_through_pointer neighbours only_changes only_writes pointer_chain
    pointer_moves_on pointer_through_realloc processor_state registered_block_freed return_address_registered
    segment_relative shared_file_history shared_memory_history signal_on_guarded_stack signal_restarts_call signal_stack
    spawn_leaves_guard_up stack_in_object straddling_accesses string_across_objects string_instructions string_overlap
    unseen_second_mapping unseen_through_proc vdso_writes vfork_shares_memory
""".split()


def define_case(name):
    def test_behaves(self):
        behaviour = Behaviour(f"{name}.c", FOLDER / "libraries" / "idle_thread.c")
        if self.backend == "mprotect" and "--writes" in behaviour.words("record"):
            behaviour.directives.pop("traps", None)  # A moved page cannot be read at its own address.
        behaviour.check(PATCHED[self.backend], self.folder)

    return on_each_backend(type(name, (TestCase,), {"test_behaves": test_behaves, "__module__": __name__}))


globals().update({name: define_case(name) for name in PROGRAMS})
