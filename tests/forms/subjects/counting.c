/* Neither loads nor starts other code, so no global can turn up later. */
int main(void)
{
    for (volatile int turns = 0; turns < 3;)
        turns++;
    return 0;
}
