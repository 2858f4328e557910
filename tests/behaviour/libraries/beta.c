/* A library of the same size as alpha, with other code at its addresses. */
volatile long beta_state;

void library_set(int value);

__attribute__((constructor)) static void beta_start(void)
{
    beta_state = 2;
}
void library_set(int value)
{
    beta_state = 2L * value;
}
