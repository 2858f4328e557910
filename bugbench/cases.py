"""The faults, and how each tool is aimed at them. An aim uses what the failure shows, never the cause."""

from dataclasses import dataclass
from signal import SIGABRT, SIGFPE, SIGKILL, SIGSEGV, Signals
from typing import Optional


@dataclass(frozen=True)
class Case:
    """The program is programs/NAME.c, with its trigger built in. -DFIXED makes the fixed form."""
    name: str
    record: str = ""  # the options of `ichnaea record`; without them, only the tools that take no hint run
    ask: str = ""  # the second command
    cause: str = ""  # a regular expression for the cause, in what that command prints
    watch: str = ""  # for gdb and perf: the damaged bytes, as an expression that is valid on entry to `known_at`
    known_at: str = "main"
    calls: tuple[str, ...] = ()  # for gdb and perf: library functions to break on
    signal: Optional[Signals] = None  # how the faulty form dies; else it prints FAILED
    threads: bool = False
    worker: str = ""  # the function in which forked processes start
    long_run: bool = False
    guilty: str = ""  # of a crash: a part of the line that does the damage, or allocates what is never written
    shared: str = ""  # of a race: the variable to watch
    racing: str = ""  # and a part of the line that stores without order
    flags: tuple[str, ...] = ()  # for the compiler


CASES = [
    Case("heap_off_by_one", "-w pending[-1].answers --changes", "log", r"copy_labels",
         "((long *)pending)[-1]", "finish_query", signal=SIGABRT, guilty="*to++ = '.'"),
    Case("struct_overflow", "-w server.max_clients --changes", "log", r"append_escaped",
         "server.max_clients"),
    Case("function_pointer", "-w meter->flush --changes", "log", r"add_bytes",
         "meter->flush", "end_interval", signal=SIGSEGV, guilty="*total += bytes"),
    Case("use_after_free", "--alloc session_open --writes", "log --freed", r"session_abort",
         "*console", "check_console"),
    Case("lost_update", "-w balance", "report --by tree", r"(?s)refund.*Lost updates",
         "balance", threads=True, shared="balance", racing="balance = before"),
    Case("read_overrun", "-w user->role --changes", "log --stacks", r"receive_message",
         "user->role", "check_role"),
    Case("stack_smash", "--frame parse_header --changes", "log --changes", r"copy_name",
         "*(void **)$sp", "parse_header", signal=SIGSEGV, guilty="memcpy(name"),
    Case("stale_longjmp", "-w transaction_depth --changes --call longjmp", "log", r"raise_error",
         "transaction_depth", calls=("longjmp",)),
    Case("shared_memory", "-w board->quota --changes", "log", r"publish_total",
         "board->quota", "check_quota", worker="run_worker"),
    Case("missing_fsync", "--io", "report --by tree", r"commit_bulk",
         calls=("write", "fsync")),
    Case("rare_kill", "-w free_head --writes --ring 64K", "report --by tree", r"cancel_job",
         "free_head", signal=SIGKILL, long_run=True),
    Case("null_in_struct", signal=SIGSEGV, guilty="memset("),
    Case("copied_pointer", signal=SIGSEGV, guilty="weights[zone] ="),
    Case("read_into_frame", signal=SIGSEGV, guilty="read(channel"),
    Case("other_thread", signal=SIGSEGV, guilty="progress = done"),
    Case("stack_protector", signal=SIGABRT, guilty="text[i] =", flags=("-fstack-protector-strong",)),
    Case("write_after_free", signal=SIGABRT, guilty="state ^= 1"),
    Case("double_free", signal=SIGABRT, guilty="free(finished"),
    Case("never_written", signal=SIGSEGV, guilty="malloc("),
    Case("zero_divisor", signal=SIGFPE, guilty="hits[i] = 0"),
    Case("wrong_lock", threads=True, shared="accounts", racing="cents = before"),
    Case("write_under_read_lock", threads=True, shared="table", racing="lookups = earlier"),
    Case("early_publish", threads=True, shared="queue", racing="too late"),
    Case("early_unlock", threads=True, shared="sequence", racing="too late"),
]
