/*
 * A resolver unpacks DNS names. One that ends in a pointer to the root gets a dot too many, which lands in the size
 * word of the next heap block. Much later, freeing that block aborts. nginx's CVE-2021-23017 is a fault of this kind.
 */
#include "workload.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER = 0xc0 };

struct query {
    long id;
    long answers;
};

struct query *pending;

static const uint8_t *follow(const uint8_t *packet, const uint8_t *label)
{
    return *label == POINTER ? packet + label[1] : label;
}

static size_t measure_name(const uint8_t *packet, const uint8_t *label)
{
    size_t length = 0;
    for (; *label != 0; label = follow(packet, label + 1 + *label)) {
        length += *label + (length != 0);
    }
    return length;
}

static void copy_labels(char *to, const uint8_t *packet, const uint8_t *label)
{
    while (*label != 0) {
        const uint8_t *next = label + 1 + *label;
        memcpy(to, label + 1, *label);
        to += *label;
#ifdef FIXED
        next = follow(packet, next);
#endif
        if (*next != 0) {
            *to++ = '.';
        }
        label = follow(packet, next);
    }
}

static void handle_answer(const uint8_t *packet)
{
    char *name = malloc(measure_name(packet, packet + 1));
    copy_labels(name, packet, packet + 1);
    pending->answers += name[0] == 'm';
    process_payload(PAYLOAD_SIZE);
    free(name);
}

static void start_query(const char *host)
{
    char *question = strdup(host);
    pending = calloc(1, sizeof *pending);
    pending->id = (long)process_payload(strlen(question));
    free(question);
}

static long finish_query(void)
{
    const long answers = pending->answers;
    free(pending);
    return answers;
}

int main(void)
{
    static const uint8_t usual[] = "\0\4mail\7example\4test";
    static const uint8_t trigger[] = "\0\4mail\6eu-old\7example\4test\xc0";
    start_query("mail.example.test");
    for (int i = 0; i < REQUESTS; i++) {
        handle_answer(i == 1300 ? trigger : usual);
    }
    return expect_equal("the number of answers", finish_query(), REQUESTS);
}
