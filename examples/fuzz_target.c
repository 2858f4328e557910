/* A command interpreter to fuzz. Seventeen places touch `device`, each behind a branch of its own. */
#include <stdio.h>
#include <unistd.h>

volatile struct {
    int mode;
    int level;
    int errors;
    int locked;
} device;

static void set(int what, int operand)
{
    if (what == 'm') {
        device.mode = operand;
    } else if (what == 'l') {
        device.level = operand;
    } else if (what == 'e') {
        device.errors = operand;
    } else if (what == 'k') {
        device.locked = operand;
    }
}

static void get(int what)
{
    if (what == 'm') {
        printf("mode %d\n", device.mode);
    } else if (what == 'l') {
        printf("level %d\n", device.level);
    } else if (what == 'e') {
        printf("errors %d\n", device.errors);
    } else if (what == 'k') {
        printf("locked %d\n", device.locked);
    }
}

static void adjust(int what, int operand)
{
    if (what == '+') {
        device.level += operand;
    } else if (what == '-') {
        device.level -= operand;
    } else if (what == '*') {
        device.mode *= operand;
    } else if (what == '&') {
        device.mode &= operand;
    }
}

static void service(int what, int operand)
{
    if (what != '!') {
        device.errors++;
    } else if (operand == 'u') {
        device.locked = 0;
    } else if (operand == 'r') {
        device.errors = 0;
    } else if (operand == 'z') {
        device.level = 0;
    } else if (operand == 'x') {
        device.mode = -1;
    }
}

int main(void)
{
    unsigned char input[3 * 8];
    const ssize_t size = read(STDIN_FILENO, input, sizeof input);
    for (const unsigned char *command = input; command + 3 <= input + size; command += 3) {
        if (command[0] == 'S') {
            set(command[1], command[2]);
        } else if (command[0] == 'G') {
            get(command[1]);
        } else if (command[0] == 'A') {
            adjust(command[1], command[2]);
        } else if (command[0] == 'X') {
            service(command[1], command[2]);
        }
    }
    return 0;
}
