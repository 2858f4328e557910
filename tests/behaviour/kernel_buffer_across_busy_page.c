/*
 * In a process with one thread, the kernel uses a buffer that runs over the page of a busy global. It writes what it
 * would natively and no more, also where the buffer ends in memory that is read-only or shared.
 *
 * record: -w data.object
 */
#include "expect.h"

#include <sys/socket.h>

enum { BUSY = 2000, LEAD = 100, SIZE = LEAD + PAGE + LEAD };

PAGE_ALIGNED struct {
    char before[PAGE + 8];
    volatile long object;
    char after[2 * PAGE - 16];
} data;

static char *const buffer = data.before + PAGE - LEAD;
static char *const last_page = (char *)&data + 2L * PAGE;
static char sent[SIZE];
static int ends[2];

static void send_letters(char letter, size_t size)
{
    memset(sent, letter, size);
    CHECK(send(ends[0], sent, size, 0) == (ssize_t)size);
}

static void exchange(char letter)
{
    const char untouched = last_page[0];
    send_letters(letter, LEAD + PAGE);
    CHECK(recv(ends[1], buffer, SIZE, 0) == LEAD + PAGE);
    CHECK(buffer[0] == letter && last_page[-1] == letter && last_page[0] == untouched && buffer[-1] == 0);
    EXPECT("write data.object via=*:recvfrom new=%#lx", 0x0101010101010101UL * (unsigned)letter);

    char echo[SIZE];
    CHECK(write(ends[0], buffer, SIZE) == SIZE && read(ends[1], echo, SIZE) == SIZE);
    CHECK(memcmp(echo, sent, LEAD + PAGE) == 0 && echo[LEAD + PAGE] == untouched);
    EXPECT("read data.object via=*:write");
}

static void read_into_shared_end(void)
{
    const int file = memfd_create("end", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    CHECK(mmap(last_page, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == last_page);
    send_letters('s', SIZE);
    char found = 0;
    CHECK(read(ends[1], buffer, SIZE) == SIZE && pread(file, &found, 1, LEAD - 1) == 1 && found == 's');
    EXPECT("write data.object via=*:read");
}

static void read_into_read_only_end(void)
{
    const int file = memfd_create("letters", 0);
    memset(sent, 'r', SIZE);
    CHECK(write(file, sent, SIZE) == SIZE && mprotect(last_page, PAGE, PROT_READ) == 0);
    CHECK(pread(file, buffer, SIZE, 0) == LEAD + PAGE && last_page[-1] == 'r');
    EXPECT("write data.object via=*:pread64");
    CHECK(mprotect(last_page, PAGE, PROT_READ | PROT_WRITE) == 0);
}

static OPAQUE void keep_busy(void)
{
    for (int i = 0; i < BUSY; i++)
        data.object = i;
    EXPECT_TOTAL(BUSY, "write data.object stack=keep_busy");
}

int main(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    keep_busy();
    for (int i = 0; i < ROUNDS; i++)
        exchange((char)('a' + i));
    read_into_read_only_end();
    read_into_shared_end();
    return 0;
}
