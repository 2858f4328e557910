/* A library with a probe that has a semaphore, in its constructor too. */
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): sdt.h asks for it
#include <sys/sdt.h>

__attribute__((section(".probes"), visibility("hidden"))) volatile unsigned short plugin_run_semaphore;

int plugin_run(int value);

__attribute__((noinline)) int plugin_run(int value)
{
    if (plugin_run_semaphore != 0)
        STAP_PROBE1(plugin, run, value);
    return value;
}

__attribute__((constructor)) static void plugin_start(void)
{
    plugin_run(-1);
}
