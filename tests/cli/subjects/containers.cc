// Reaches objects through the C++ library's templates and through libstdc++.
#include <map>
#include <string>
#include <vector>

std::vector<int> queue;
std::map<int, int> table;
std::string title;

namespace
{
__attribute__((noinline)) void fill(int count)
{
    for (int i = 0; i < count; i++) {
        queue.push_back(i);
        table[i] = i;
        title.append("a long enough piece");
    }
}
} // namespace

int main(int argc, char ** /*argv*/)
{
    fill(argc + 2);
    return 0;
}
