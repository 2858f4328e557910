/* Variables of each shape, for a sanitizer to put red zones behind. */
int level;
char letters[33];
static volatile short hidden[3];
struct {
    int count;
    short rest[];
} open_ended = {4, {1, 2, 3, 4}};
extern long unbounded[];

int main(void)
{
    static volatile int calls;
    level = 5;
    calls = 1;
    hidden[2] = 7;
    open_ended.rest[2] = 9;
    unbounded[2] = 11;
    return letters[calls];
}

long unbounded[] = {1, 2, 3};
