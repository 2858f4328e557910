/* Counts once, and then does what its first argument says. Most orders run the remaining arguments as a command. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SET_MDWE 65
#define NOBODY 65534
#define STORM_EXECS 40
#define TICK_NS 50000

volatile int counter;
static volatile int handled;

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(99);
    }
}

static void print_status(const char *key)
{
    char line[256];
    FILE *status = fopen("/proc/thread-self/status", "re");
    while (fgets(line, sizeof line, status) != NULL) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fputs(line, stdout);
        }
    }
    fclose(status);
}

static void print_file(const char *path)
{
    FILE *file = fopen(path, "re");
    for (int byte = 0; (byte = fgetc(file)) != EOF;) {
        putchar(byte != 0 ? byte : '|');
    }
    putchar('\n');
    fclose(file);
}

/* All that a program can tell of how it was started. */
static void describe(char **arguments)
{
    char **word = arguments;
    for (int lists = 0; lists < 2; word++) {
        lists += *word == NULL;
        puts(*word != NULL ? *word : "--");
    }
    for (const Elf64_auxv_t *entry = (const Elf64_auxv_t *)word; entry->a_type != AT_NULL; entry++) {
        printf("%lu=%lx ", entry->a_type, entry->a_un.a_val >> 32 == 0 ? entry->a_un.a_val : 0);
    }
    char program[4096] = "";
    require(readlink("/proc/self/exe", program, sizeof program - 1) > 0, "readlink");
    puts(program);
    print_file("/proc/self/environ");
    print_file("/proc/self/comm");
    print_status("TracerPid");
    sigset_t blocked;
    sigset_t pending;
    sigpending(&pending);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < SIGSYS + 1; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d%d%d ", sigismember(&blocked, number), sigismember(&pending, number), action.sa_handler == SIG_IGN);
    }
    printf("first free descriptor %d\n", dup(0));
}

static void *exec_command(void *command)
{
    execv(*(char **)command, command);
    require(false, "execv");
    return NULL;
}

/* A stop of the child would show in the status. */
static int finish(pid_t child)
{
    int status = 0;
    require(waitpid(child, &status, WUNTRACED) == child && WIFEXITED(status), "waitpid");
    return WEXITSTATUS(status);
}

static void count_signal(int number)
{
    (void)number;
    handled++;
}

/* The kernel finds the environment unreadable only after the recorder has seized the thread. */
static void fail_exec(char **command)
{
    require(syscall(SYS_execve, command[0], command, 8) == -1 && errno == EFAULT, "a bad execve");
}

/* Real-time signals queue, so each that a child sends during the failing execs must arrive. */
static void fail_in_storm(char **command)
{
    int ends[2];
    int sent = 0;
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, NULL);
    require(pipe(ends) == 0, "pipe");
    const pid_t sender = fork();
    if (sender == 0) {
        for (; sent < 10 * STORM_EXECS; usleep(50)) {
            sent += sigqueue(getppid(), SIGRTMIN, (union sigval){0}) == 0;
        }
        _exit(0);
    }
    while (waitpid(sender, NULL, WNOHANG) == 0) {
        fail_exec(command);
    }
    printf("%d signals\n", handled);
}

/* Each time, the timer most likely fires during an exec that fails. */
static void fail_under_timer(char **command)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal}, NULL);
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create");
    for (int fired = 0; fired < STORM_EXECS; fired++) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TICK_NS}, NULL);
        while (handled == fired) {
            fail_exec(command);
        }
    }
    printf("%d signals\n", handled);
}

static void *spin(void *unused)
{
    for (;;) {
        usleep(1000);
    }
    return unused;
}

/* Counts for each line of input, or runs the line if it is a path. */
static void serve(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    char line[4096];
    printf("ready %d\n", getpid());
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        pid_t child = 0;
        if (line[0] == '/') {
            require(posix_spawn(&child, line, NULL, NULL, (char *[]){line, NULL}, environ) == 0, "posix_spawn");
            finish(child);
        } else {
            counter++;
        }
        puts("done");
    }
}

/* Changes the process before a plain exec. */
static void prepare(const char *order, char ***command)
{
    if (strcmp(order, "fail") == 0) {
        fail_exec(*command);
        print_status("TracerPid");
    } else if (strcmp(order, "storm") == 0) {
        fail_in_storm(*command);
    } else if (strcmp(order, "timer") == 0) {
        fail_under_timer(*command);
    } else if (strcmp(order, "chroot") == 0) {
        require(chroot(*(*command)++) == 0 && chdir("/") == 0, "chroot");
    } else if (strcmp(order, "nobody") == 0) {
        require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
    } else if (strcmp(order, "undumpable") == 0) {
        prctl(PR_SET_DUMPABLE, 0UL);
    } else if (strcmp(order, "no-write-execute") == 0) {
        prctl(SET_MDWE, 1UL, 0UL, 0UL, 0UL);
    } else if (strcmp(order, "lock") == 0) {
        require(fcntl(open(**command, O_RDONLY), F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0, "F_SETLK");
    } else if (strcmp(order, "no-descriptors") == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
        while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) {
        }
    } else if (strcmp(order, "pending") == 0) {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGWINCH);
        sigaddset(&signals, SIGTERM);
        sigprocmask(SIG_BLOCK, &signals, NULL);
        raise(SIGWINCH);
        kill(getpid(), SIGTERM);
    } else if (strcmp(order, "wait") == 0) {
        signal(SIGURG, _exit);
        printf("ready %d\n", getpid());
        fflush(stdout);
        getchar();
    }
    fflush(stdout);
}

static int pass_on(const char *order, char **command)
{
    pid_t child = 0;
    pthread_t thread;
    if (strcmp(order, "spawn") == 0) {
        require(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0, "posix_spawn");
        return finish(child);
    }
    if (strcmp(order, "fork") == 0 && (child = fork()) != 0) {
        return finish(child);
    }
    if (strcmp(order, "thread") == 0) {
        pthread_create(&thread, NULL, exec_command, command);
        pthread_join(thread, NULL);
    } else if (strcmp(order, "descriptor") == 0) {
        fexecve(open(command[0], O_RDONLY | O_CLOEXEC), command, environ);
    } else if (strcmp(order, "path-descriptor") == 0) {
        syscall(SYS_execveat, dup3(open(command[0], O_PATH | O_CLOEXEC), 120, O_CLOEXEC), "", command, environ,
                AT_EMPTY_PATH);
    } else if (strcmp(order, "thread-self") == 0) {
        dup3(open(command[0], O_PATH | O_CLOEXEC), 120, O_CLOEXEC);
        execv("/proc/thread-self/fd/120", command);
    } else if (strcmp(order, "folder") == 0) {
        syscall(SYS_execveat, open("/", O_PATH | O_CLOEXEC), command[0] + 1, command, environ, 0);
    } else {
        prepare(order, &command);
        exec_command(command);
    }
    require(false, order);
    return 1;
}

int main(int count, char **arguments)
{
    counter = 1;
    const char *order = count > 1 ? arguments[1] : "end";
    if (strcmp(order, "describe") == 0) {
        describe(arguments);
    } else if (strcmp(order, "ids") == 0) {
        printf("%d %d\n", getuid(), geteuid());
    } else if (strcmp(order, "locks") == 0) {
        struct flock lock = {.l_type = F_WRLCK};
        fcntl(open(arguments[0], O_RDONLY), F_OFD_GETLK, &lock);
        puts(lock.l_type == F_RDLCK ? "locked" : "unlocked");
    } else if (strcmp(order, "serve") == 0) {
        serve();
    } else if (strcmp(order, "end") != 0) {
        return pass_on(order, arguments + 2);
    }
    return 0;
}
