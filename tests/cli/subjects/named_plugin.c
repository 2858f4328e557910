/* A library that writes its variable as soon as it is loaded. */
struct plugin_state {
    long generation;
    int users;
};

volatile struct plugin_state plugin_state;

__attribute__((constructor)) static void start(void)
{
    plugin_state.users = 51;
}
