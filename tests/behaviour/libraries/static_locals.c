/* A library whose thread-local must lie beside the program's own, however late it is loaded. */
__thread volatile int library_local __attribute__((tls_model("initial-exec"))) = 3;

volatile int *library_local_set(int value);

volatile int *library_local_set(int value)
{
    library_local = value;
    return &library_local;
}
