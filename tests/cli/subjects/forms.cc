// Variables whose debug info takes another shape under each compiler flag. forms_other.cc has the rest.
#include "forms.h"

namespace other
{
struct Shape {
    char unrelated[64];
};
Shape decoy;
} // namespace other

namespace n
{
struct Point {
    int x, y;
    struct Inner {
        short low : 3, high : 9;
    } inner;
};
enum class Mode : unsigned char { IDLE, BUSY };
typedef Point Row[3];
Point point;
Row row;
Mode mode;
const Point *pointer = &row[1];
thread_local long first = 1;
thread_local Point local;
} // namespace n

namespace
{
struct Hidden {
    double ratio;
} hidden;
} // namespace

Shape shape;

__attribute__((noinline)) void count(int by, n::Point where)
{
    static struct {
        long calls, total;
    } stats;
    STORE(stats.total, by + where.y);
    KEEP(stats);
}

int main(int argc, char ** /* argv */)
{
    STORE(n::point.y, 1);
    STORE(n::local.y, 2);
    STORE(n::row[2].x, 3);
    STORE(n::mode, n::Mode::BUSY);
    STORE(hidden.ratio, 2.5);
    STORE(shape.sides, 4);
    STORE(n::row[1].y, 5);
    n::point.inner.high = -6;
    KEEP(n::point);
    STORE(n::first, 8);
    KEEP(n::local);
    KEEP(n::row);
    KEEP(n::pointer);
    KEEP(hidden);
    KEEP(other::decoy);
    count(argc + 2, {argc, argc + 3, {}});
    elsewhere();
}
