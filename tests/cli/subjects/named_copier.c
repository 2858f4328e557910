/* Has a copy of named_plugin.c's variable, and knows nothing of its members. */
extern volatile int plugin_state[];

int main(void)
{
    plugin_state[2] = 52;
    return 0;
}
