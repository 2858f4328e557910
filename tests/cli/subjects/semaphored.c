/* Answers each number with its probe's semaphore and a checksum of its own code. */
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): sdt.h asks for it
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>

extern const volatile unsigned char code_start[] __asm__("__executable_start"), etext[];

__attribute__((section(".probes"))) volatile unsigned short server_request_semaphore;

int serve(long number);
unsigned mix(unsigned sum, const volatile unsigned char *byte);

unsigned mix(unsigned sum, const volatile unsigned char *byte)
{
    return 3 * sum + *byte;
}

__attribute__((noinline)) int serve(long number)
{
    if (server_request_semaphore != 0) {
        STAP_PROBE1(server, request, number);
    }
    return server_request_semaphore;
}

int main(void)
{
    char line[32];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        unsigned sum = 0;
        for (const volatile unsigned char *byte = code_start; byte != etext; byte++) {
            sum = mix(sum, byte);
        }
        printf("%d %u done\n", serve(strtol(line, NULL, 10)), sum);
    }
    return 0;
}
