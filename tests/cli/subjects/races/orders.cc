// As orders.c, for C++'s library. With "absent" the threads do not synchronise.
#include "turns.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

volatile int data[16];

// These are watched too.
struct {
    std::mutex mutex;
    std::shared_mutex shared;
    std::once_flag once;
    std::atomic<bool> flag;
    std::atomic<double> number;
    std::atomic_flag lock;
    int referred;
    std::string text;
} words;

namespace
{

bool is_absent;
int way_count;

void store()
{
    data[way_count] = 1;
}

void load()
{
    require(data[way_count] == 1);
}

template <typename First, typename Second> void try_way(const char *name, First first, Second second)
{
    pass_turn(0);
    std::thread one([&] {
        is_absent ? store() : first();
        pass_turn(1);
    });
    std::thread other([&] {
        await_turn(1);
        is_absent ? load() : second();
    });
    one.join();
    other.join();
    puts(name);
    way_count++;
}

void use_once()
{
    std::call_once(words.once, store);
    load();
}

void use_static_local()
{
    static const bool is_stored = (store(), true);
    require(is_stored);
    load();
}

void use_mutex()
{
    const std::lock_guard guard(words.mutex);
    words.text += "long enough to leave the short string's own buffer";
    store();
}

void use_flag()
{
    require(!words.lock.test_and_set(std::memory_order_acquire));
    store();
    words.lock.clear(std::memory_order_release);
}

} // namespace

int main(int argc, char **argv)
{
    constexpr auto acquire = std::memory_order_acquire;
    constexpr auto release = std::memory_order_release;
    is_absent = strcmp(argv[argc - 1], "absent") == 0;
    try_way("mutex", use_mutex, use_mutex);
    try_way(
        "shared_mutex", [] { std::unique_lock{words.shared}, store(); },
        [] { std::shared_lock{words.shared}, load(); });
    try_way("call_once", use_once, use_once);
    try_way("static local", use_static_local, use_static_local);
    try_way("atomic_flag", use_flag, use_flag);
    try_way(
        "atomic", [] { store(), words.flag.store(true, release); }, [] { require(words.flag.load(acquire)), load(); });
    try_way(
        "atomic double", [] { store(), words.number.store(1, release); },
        [] { require(words.number.load(acquire) > 0), load(); });
#ifdef __cpp_lib_atomic_ref
    try_way(
        "atomic_ref", [] { store(), std::atomic_ref(words.referred).store(1, release); },
        [] { require(std::atomic_ref(words.referred).load(acquire) != 0), load(); });
#endif
    return 0;
}
