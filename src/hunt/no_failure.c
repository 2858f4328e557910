#include "hunt/no_failure.h"

#include "base/json.h"
#include "trace/query/deaths.h"

/* A program may ask whether it has a terminal, and do well without. */
static bool needs_terminal(const struct run *run)
{
    return run->wanted_terminal && run->end != RUN_INTERRUPTED && (run->end != RUN_EXITED || run->status != 0);
}

static void append_end(GString *out, const struct run *run)
{
    g_autofree char *signal = signal_name(run->status);
    switch (run->end) {
    case RUN_EXITED:
        g_string_append_printf(out,
                               run->status == 0 ? " did not fail: it exited with status %d"
                                                : " did not crash: it only exited with status %d",
                               run->status);
        break;
    case RUN_KILLED:
        g_string_append_printf(out, " did not crash: it was killed by %s", signal);
        break;
    case RUN_IDLE:
        g_string_append_printf(out, " seems to hang: it was doing nothing, and was ended after %.0f s", run->seconds);
        break;
    case RUN_TIMED_OUT:
        g_string_append_printf(out, " seems to hang: it was still running at the timeout, and was ended after %.3g s",
                               run->seconds);
        break;
    case RUN_INPUT_LIMIT:
        text_add(out, " was ended before it failed, because it read more input than a hunt can keep for the next run");
        break;
    default:
        text_add(out, " had not failed when the hunt was interrupted");
    }
    text_add(out, ".\n");
}

static const char *advice_for(const struct run *run)
{
    switch (run->end) {
    case RUN_EXITED:
        return run->status == 0 ? "If it fails only now and then, raise --runs.\n"
                                : "A hunt starts from a crash. Make the program call abort() where it finds the error, "
                                  "or\nwatch what goes wrong with `ichnaea record -w NAME`.\n";
    case RUN_KILLED:
        return "A hunt needs a fault or an abort to start from, and this signal is neither.\n";
    case RUN_IDLE:
    case RUN_TIMED_OUT:
        return "If it needs longer to fail, raise --timeout. If it is a server, hunt a script that starts it\n"
               "and sends the request.\n";
    case RUN_INPUT_LIMIT:
        return "Save the input in a file, and add `< FILE`.\n";
    default:
        return "";
    }
}

void no_failure_append_text(GString *out, const struct runner *runner, const struct run *last)
{
    const struct runner_options *options = runner_options(runner);
    text_safe(out, options->command[0]);
    append_end(out, last);
    if (needs_terminal(last)) {
        text_add(out, "It may need a terminal. It asked for one, but a hunt provides none, because typed input cannot "
                      "be repeated.\nPut its input in a file and add `< FILE`, or watch one run at the terminal with "
                      "`ichnaea record`.\n");
    }
    if ((last->end == RUN_IDLE || last->end == RUN_TIMED_OUT) && runner_awaits_input(runner)) {
        text_add(
            out,
            "Its standard input has not ended. If the program is waiting for input, add `< FILE` or `< /dev/null`.\n");
    }
    text_add(out, advice_for(last));
    if (runner_runs(runner) != 0) {
        text_add(out, "No crash in ");
        text_counted(out, runner_runs(runner), "run");
        text_add(out, ". The last trace is ");
        text_safe(out, runner_output(runner));
        text_add(out, ".\n");
    }
    if (last->end == RUN_EXITED) {
        g_autofree char *command = runner_command_line(runner, (const char *const[]){"--misuse", NULL});
        text_add(out, "Damage to the heap does not always crash. To look for such damage, run:\n  ");
        text_safe(out, command);
        text_add(out, "\n");
    }
}

void no_failure_append_json(GString *out, const struct runner *runner, const struct run *last)
{
    static const char *const ends[] = {
        [RUN_EXITED] = "exited",         [RUN_KILLED] = "killed",           [RUN_TIMED_OUT] = "timed out",
        [RUN_IDLE] = "timed out",        [RUN_INPUT_LIMIT] = "input limit", [RUN_INTERRUPTED] = "interrupted",
        [RUN_NONE_LEFT] = "no runs left"};
    json_open(out, '{');
    json_string(json_key(out, "failure"), NULL);
    json_unsigned(json_key(out, "runs"), runner_runs(runner));
    json_bool(json_key(out, "found"), false);
    json_string(json_key(out, "ended"), ends[last->end]);
    if (last->end == RUN_EXITED) {
        json_signed(json_key(out, "status"), last->status);
    } else if (last->end == RUN_KILLED) {
        g_autofree char *signal = signal_name(last->status);
        json_string(json_key(out, "signal"), signal);
    }
    if (needs_terminal(last)) {
        json_bool(json_key(out, "wanted_terminal"), true);
    }
    json_close(out, '}');
    text_add(out, "\n");
}
