#include "base/output.h"

#include "base/error.h"
#include "base/progress.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DRAIN_SIZE = 64 * 1024, PAGED_DRAIN_SIZE = 2048 };

static enum colour_choice colour_choice = COLOUR_AUTO;

void colour_choose(enum colour_choice choice)
{
    colour_choice = choice;
}

bool colour_suits(int descriptor)
{
    if (colour_choice != COLOUR_AUTO) {
        return colour_choice == COLOUR_ALWAYS;
    }
    const char *refusal = g_getenv("NO_COLOR");
    return isatty(descriptor) && (refusal == NULL || refusal[0] == '\0') && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void colour_set(GString *out, bool enabled, enum colour colour)
{
    static const char *const sequences[] = {
        [COLOUR_NONE] = "\033[0m",   [COLOUR_BOLD] = "\033[1m",   [COLOUR_DIM] = "\033[2m",
        [COLOUR_RED] = "\033[1;31m", [COLOUR_GREEN] = "\033[32m", [COLOUR_YELLOW] = "\033[33m",
        [COLOUR_BLUE] = "\033[34m",  [COLOUR_CYAN] = "\033[36m",
    };
    if (enabled) {
        text_add(out, sequences[colour]);
    }
}

void colour_text(GString *out, bool enabled, enum colour colour, const char *text)
{
    colour_set(out, enabled, colour);
    text_safe(out, text);
    colour_set(out, enabled, COLOUR_NONE);
}

static char *choose_pager(void)
{
    const char *command = g_getenv("ICHNAEA_PAGER");
    if (command == NULL) {
        command = g_getenv("PAGER");
    }
    if (command != NULL) {
        return command[0] == '\0' ? NULL : g_strdup(command);
    }
    g_autofree char *less = g_find_program_in_path("less");
    return less != NULL && g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? g_strdup("less") : NULL;
}

static void start_pager(struct output *output)
{
    g_autofree char *command = choose_pager();
    if (command == NULL) {
        return;
    }
    char shell[] = "/bin/sh";
    char flag[] = "-c";
    char *arguments[] = {shell, flag, command, NULL};
    /* Without R, less would show the colours' escape sequences as text. */
    const char *theirs = g_getenv("LESS");
    g_autofree char *less = theirs == NULL ? g_strdup("FRX") : g_strconcat(output->colour ? "-R " : "", theirs, NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", less, TRUE);
    if (g_spawn_async_with_pipes(NULL, arguments, environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &output->pager,
                                 &output->descriptor, NULL, NULL, NULL)) {
        /* Ctrl-C belongs to the pager, which must not outlive us on the terminal. */
        (void)signal(SIGINT, SIG_IGN);
    }
}

void output_init_descriptor(struct output *output, int descriptor)
{
    *output = (struct output){
        .text = g_string_sized_new(DRAIN_SIZE), .colour = colour_suits(descriptor), .descriptor = descriptor};
}

void output_init(struct output *output, bool paged)
{
    output_init_descriptor(output, STDOUT_FILENO);
    if (paged && isatty(STDOUT_FILENO)) {
        start_pager(output);
    }
    (void)signal(SIGPIPE, SIG_IGN);
}

static bool write_out(struct output *output, size_t size)
{
    if (size > 0 && (output->pager != 0 || isatty(output->descriptor))) {
        progress_silence();
    }
    for (size_t done = 0; done < size && output->failure == 0;) {
        const ssize_t written = write(output->descriptor, output->text->str + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            output->failure = errno;
        }
    }
    g_string_erase(output->text, 0, (gssize)size);
    return output->failure == 0;
}

bool output_drain(struct output *output)
{
    if (output->text->len < (output->pager != 0 ? PAGED_DRAIN_SIZE : DRAIN_SIZE)) {
        return output->failure == 0;
    }
    return write_out(output, output->text->len - 1);
}

bool output_flush(struct output *output)
{
    return write_out(output, output->text->len);
}

bool output_finish(struct output *output, GError **error)
{
    output_flush(output);
    g_string_free(output->text, TRUE);
    output->text = NULL;
    if (output->pager != 0) {
        close(output->descriptor);
        waitpid(output->pager, NULL, 0);
    }
    if (output->failure != 0 && output->failure != EPIPE) {
        return fail_with(error, "cannot write the output: %s", g_strerror(output->failure));
    }
    return true;
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GString) out = g_string_new("ichnaea: ");
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        text_safe(out, *line);
        text_add(out, "\n");
    }
    progress_clear();
    (void)fputs(out->str, stderr);
}
