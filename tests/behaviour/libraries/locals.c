/* A library with thread-locals, which the linker allocates when a thread first uses them. */
__thread volatile int library_local = 3;

volatile int *library_local_set(int value);

volatile int *library_local_set(int value)
{
    library_local = value;
    return &library_local;
}
