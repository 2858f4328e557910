// Reads `value` after another thread has written it, under each of the C++ library's ways to synchronise. It prints the
// name of each way, and the primitive that orders it.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

namespace bank
{
struct Vault {
    long opened = 0;
    std::mutex door;
} vault;
std::shared_mutex ledger;
} // namespace bank

volatile int values[8];

namespace
{
int way;
alignas(4096) std::atomic<bool> has_given;

int give()
{
    return values[way] = way + 1;
}

void take(const char *name, const char *primitive)
{
    if (values[way] != way + 1) {
        std::abort();
    }
    std::printf("%s %s\n", name, primitive);
}

template <typename Giver, typename Taker> void hand_over(Giver giver, Taker taker)
{
    has_given = false;
    std::thread thread([&] {
        giver();
        has_given = true;
    });
    while (!has_given) {
        std::this_thread::yield();
    }
    taker();
    thread.join();
    way++;
}

__attribute__((noinline)) int initialised()
{
    static int given = give();
    return given;
}

void by_future()
{
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    future.wait_for(std::chrono::milliseconds(1));
    hand_over([&] { give(), promise.set_value(); }, [&] { future.get(), take("future", "futex"); });
}
} // namespace

int main()
{
    hand_over(
        [] {
            std::lock_guard held(bank::vault.door);
            give();
        },
        [] {
            std::lock_guard held(bank::vault.door);
            take("mutex", "mutex");
        });
    hand_over(
        [] {
            std::unique_lock held(bank::ledger);
            give();
        },
        [] {
            std::shared_lock held(bank::ledger);
            take("shared_mutex", "rwlock");
        });
    std::once_flag once;
    hand_over([&] { std::call_once(once, give); },
              [&] { std::call_once(once, std::abort), take("call_once", "once"); });
    hand_over(initialised, [] { initialised() != 0 ? take("static", "guard") : std::abort(); });
    by_future();
}
