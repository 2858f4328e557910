/*
 * Only sign() should read the key. But when a request is refused, the error report writes the whole of `signer` to the
 * log, key and all. docs/secrets.md finds that. The "signature" is a plain hash, and no cryptography.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct signer {
    unsigned char key[32];
    int requests;
} signer;

static void load_key(void)
{
    const int file = open("/dev/urandom", O_RDONLY);
    if (read(file, signer.key, sizeof signer.key) != sizeof signer.key)
        _exit(1);
    close(file);
}

static unsigned sign(const char *message)
{
    unsigned hash = 0;
    for (size_t i = 0; i < sizeof signer.key; i++)
        hash = hash * 31 + signer.key[i];
    while (*message)
        hash = hash * 31 + (unsigned char)*message++;
    return hash;
}

static void report_error(void)
{
    const int file = open("signer.log", O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (write(file, &signer, sizeof signer) < 0)
        perror("signer.log");
    close(file);
}

static void serve(const char *message)
{
    signer.requests++;
    if (*message)
        printf("%08x %s\n", sign(message), message);
    else
        report_error();
}

int main(int argc, char **argv)
{
    load_key();
    for (int i = 1; i < argc; i++)
        serve(argv[i]);
    return 0;
}
