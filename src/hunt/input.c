#include "hunt/input.h"

#include "base/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_SIZE (64 << 10)
#define PIPE_SIZE (1 << 20)
/* How long the first run waits for a stream that has paused, so that it reads in the same portions as later ones. */
#define PAUSE_MS 200
#define MOST_PREFILL_US (G_USEC_PER_SEC * INT64_C(2))

/* False if the stream has nothing yet. */
static bool keep_more(struct input *input, int timeout_ms)
{
    char piece[PIECE_SIZE];
    if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) <= 0) {
        return false;
    }
    const ssize_t size = read(STDIN_FILENO, piece, sizeof piece);
    if (size <= 0) {
        input->is_whole = size == 0 || (errno != EAGAIN && errno != EINTR);
    } else if (input->kept >= INPUT_MOST_BYTES ||
               !file_write_at(input->spool, (uint64_t)input->kept, piece, (size_t)size)) {
        input->has_no_room = true;
    } else {
        input->kept += size;
    }
    return size > 0 && !input->has_no_room;
}

bool input_init(struct input *input, GError **error)
{
    struct stat status;
    *input = (struct input){.spool = -1, .pipe = -1, .start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    struct stat null;
    if (fcntl(STDIN_FILENO, F_GETFD) != 0 || fstat(STDIN_FILENO, &status) != 0 ||
        (S_ISCHR(status.st_mode) && stat("/dev/null", &null) == 0 && null.st_rdev == status.st_rdev)) {
        input->kind = INPUT_INHERITED;
    } else if (isatty(STDIN_FILENO)) {
        input->kind = INPUT_TERMINAL;
    } else if (input->start >= 0 && !S_ISCHR(status.st_mode)) {
        input->kind = INPUT_FILE;
    } else {
        input->kind = INPUT_STREAM;
        input->spool = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
        input->spool = input->spool >= 0 ? input->spool : memfd_create("input", MFD_CLOEXEC);
        if (input->spool < 0) {
            return fail_with(error, "cannot keep the standard input: %s; save it in a file, and redirect from that",
                             g_strerror(errno));
        }
    }
    return true;
}

void input_deinit(struct input *input)
{
    input_end(input);
    if (input->spool >= 0) {
        close(input->spool);
    }
}

/* Sends what is kept, as far as the pipe takes it. */
static void send_kept(struct input *input)
{
    char piece[PIECE_SIZE];
    while (input->pipe >= 0 && input->sent < input->kept) {
        const ssize_t size =
            pread(input->spool, piece, (size_t)MIN(PIECE_SIZE, input->kept - input->sent), input->sent);
        const ssize_t sent = size > 0 ? write(input->pipe, piece, (size_t)size) : -1;
        if (sent < 0 && errno == EAGAIN) {
            return;
        }
        if (sent < 0) {
            input_end(input);
        }
        input->sent += MAX(sent, 0);
    }
    if (input->is_whole) {
        input_end(input);
    }
}

bool input_begin(struct input *input, int *descriptor, GError **error)
{
    int ends[2];
    *descriptor = -1;
    if (input->kind == INPUT_FILE) {
        lseek(STDIN_FILENO, input->start, SEEK_SET);
    }
    if (input->kind != INPUT_STREAM && input->kind != INPUT_TERMINAL) {
        return true;
    }
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return fail_with(error, "cannot make a pipe for the program's input: %s", g_strerror(errno));
    }
    *descriptor = ends[0];
    input->pipe = ends[1];
    input->is_whole |= input->kind == INPUT_TERMINAL;
    fcntl(input->pipe, F_SETFL, O_NONBLOCK);
    fcntl(input->pipe, F_SETPIPE_SZ, PIPE_SIZE);
    const int64_t deadline = g_get_monotonic_time() + MOST_PREFILL_US;
    const int patience_ms = input->has_begun ? 0 : PAUSE_MS;
    while (!input->is_whole && input->kept < PIPE_SIZE && g_get_monotonic_time() < deadline &&
           keep_more(input, patience_ms)) {
    }
    input->has_begun = true;
    input->sent = 0;
    send_kept(input);
    return true;
}

struct pollfd input_awaited(const struct input *input)
{
    if (input->pipe < 0 || input->has_no_room) {
        return (struct pollfd){.fd = -1};
    }
    return input->sent < input->kept ? (struct pollfd){.fd = input->pipe, .events = POLLOUT}
                                     : (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN};
}

void input_advance(struct input *input)
{
    if (input->sent == input->kept) {
        keep_more(input, 0);
    }
    send_kept(input);
}

void input_end(struct input *input)
{
    if (input->pipe >= 0) {
        close(input->pipe);
        input->pipe = -1;
    }
}
