/* A library whose constructor and destructor touch its variable. */
volatile int alpha_state;

void library_set(int value);

__attribute__((constructor)) static void alpha_start(void)
{
    alpha_state = 1;
}
__attribute__((destructor)) static void alpha_end(void)
{
    alpha_state = -1;
}
void library_set(int value)
{
    alpha_state = value;
}
