/*
 * differ generate FILE SEED PERCENT [MNEMONICS]   writes that many cases for each 100 forms that this processor runs
 * differ oracle FILE                               runs each case some times; prints outcomes and the bytes touched
 * differ run FILE                                  the same runs on watched objects, each after a mark; outcomes only
 * differ threaded FILE                             as run, with a second thread alive
 */
#include "oracle.h"

#include <err.h>
#include <fcntl.h>
#include <ichnaea.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RUNS = 12, MAX_CASES = 100000, MAX_DRAWS = 200, MAX_PROBES = 30 };

/* The first runs are in the object, and get the site patched. */
static const enum placement placements[RUNS] = {[7] = ANYWHERE, ANYWHERE, ANYWHERE, INTO_GUARDED, OUT_OF_GUARDED};

static struct trial trial;
static struct outcome outcome;
static struct {
    uintptr_t next;
    uint64_t percent;
    const char *mnemonics;
} generator = {.next = CODE};

static const char *describe(uintptr_t code, const struct instruction *instruction)
{
    static char text[200];
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
    ZydisFormatterFormatInstruction(&formatter, &instruction->decoded, instruction->operands,
                                    instruction->decoded.operand_count_visible, text, sizeof text, code, NULL);
    return text;
}

/* A form counts as supported once some case of it completes. */
static void add_case(const struct instruction *form)
{
    int probes = 0;
    for (int draw = 0; draw < MAX_DRAWS && probes < MAX_PROBES; draw++) {
        if (!case_encode(form, generator.next, (uint8_t *)generator.next))
            continue;
        probes++;
        trial_prepare(&trial, generator.next, (const void *)generator.next, IN_OBJECT);
        trial_run(&trial, &outcome);
        if (outcome.machine.signal == 0) {
            generator.next += SLOT_SIZE;
            return;
        }
    }
    if (probes == 0 || outcome.machine.signal != SIGILL)
        printf("%s\t%s\n", probes ? "always faults" : "does not encode", describe(CODE, form));
}

static void add_cases(const struct instruction *form)
{
    if (!instruction_is_named(form, generator.mnemonics))
        return;
    /* Integer instructions are the commonest and the most varied, so a sample keeps them all. */
    uint64_t count = (generator.percent + random_below(100)) / 100;
    if (count == 0 &&
        (form->decoded.meta.isa_ext == ZYDIS_ISA_EXT_BASE || instruction_is_named(form, "*@(mask|gather|scatter)*")))
        count = 1;
    for (; count > 0 && generator.next < CODE + MAX_CASES * SLOT_SIZE; count--)
        add_case(form);
}

static void generate(const char *path)
{
    if (mmap((void *)CODE, MAX_CASES * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        err(1, "cannot map room for the cases");
    forms_sweep(add_cases);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite((void *)CODE, 1, generator.next - CODE, file) != generator.next - CODE || fclose(file) != 0)
        err(1, "%s", path);
}

static uint32_t digest(const void *bytes, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = (sum + ((const uint8_t *)bytes)[i] + 1) * 0x2c9277b5 ^ sum >> 15;
    return sum;
}

static void print_outcome(void)
{
    const struct machine *after = &outcome.machine;
    printf("%s\t%s\tsignal=%lu@%lx flags=%lx vectors=%x", ZydisMnemonicGetString(trial.instruction.decoded.mnemonic),
           describe(trial.code, &trial.instruction), after->signal, after->signal_rip, after->flags,
           digest(after->extended, sizeof after->extended));
    for (size_t i = 0; i < trial.region_count; i++)
        printf(" memory=%lx:%x", trial.regions[i].address, digest(outcome.bytes[i], trial.regions[i].size));
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        if (after->registers[i] != trial.machine.registers[i])
            printf(" r%zu=%lx", i, after->registers[i]);
    }
}

/* The cases run from a private mapping of their file, as the tracer patches no other code. They are decoded from a
 * second one, which it leaves as it is. */
static void run_cases(const char *path, bool with_oracle)
{
    int file = open(path, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    const uint8_t *pristine = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (pristine == MAP_FAILED ||
        mmap((void *)CODE, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED_NOREPLACE, file, 0) == MAP_FAILED)
        err(1, "%s", path);
    if (ichnaea_register_object((void *)OBJECT, OBJECT_SIZE, "object", NULL) != 0 ||
        ichnaea_register_object((void *)GUARDED, EDGE_OBJECT_SIZE, "first", NULL) != 0 ||
        ichnaea_register_object((void *)(GUARDED_END - EDGE_OBJECT_SIZE), EDGE_OBJECT_SIZE, "last", NULL) != 0)
        errx(1, "cannot watch the objects");
    for (size_t run = 0; run < size / SLOT_SIZE * RUNS; run++) {
        size_t offset = run / RUNS * SLOT_SIZE;
        random_seed(run << 32 | digest(pristine + offset, SLOT_SIZE));
        trial_prepare(&trial, CODE + offset, pristine + offset, placements[run % RUNS]);
        ichnaea_mark("run");
        trial_run(&trial, &outcome);
        print_outcome();
        if (with_oracle)
            oracle_print(&trial, &outcome);
        putchar('\n');
        if (run % RUNS == RUNS - 1)
            fflush(stdout);
    }
}

static void *stay_alive(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    machine_init();
    if (argc >= 5 && strcmp(argv[1], "generate") == 0) {
        random_seed(strtoull(argv[3], NULL, 10));
        generator.percent = strtoull(argv[4], NULL, 10);
        generator.mnemonics = argc > 5 ? argv[5] : "*";
        generate(argv[2]);
    } else if (argc == 3) {
        pthread_t thread;
        if (strcmp(argv[1], "threaded") == 0 && pthread_create(&thread, NULL, stay_alive, NULL) != 0)
            errx(1, "cannot start a thread");
        run_cases(argv[2], strcmp(argv[1], "oracle") == 0);
    } else {
        errx(2, "usage: differ generate FILE SEED PERCENT [MNEMONICS] | differ oracle|run|threaded FILE");
    }
    return 0;
}
