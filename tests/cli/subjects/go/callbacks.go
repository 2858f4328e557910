// Go calls C, which calls Go, twice over and on a stack that has to grow. Then a thread of C's calls Go.
package main

/*
#include <pthread.h>

extern void inGo(int depth);
__attribute__((weak)) volatile long in_c;

__attribute__((noinline)) static void enter_c(int depth)
{
    in_c = depth;
    inGo(depth);
    __asm__ volatile("");
}

static void *c_thread(void *unused)
{
    enter_c(0);
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, c_thread, NULL);
    pthread_join(thread, NULL);
}
*/
import "C"

var counter int

//go:noinline
func grow(depth int) byte {
	var room [1024]byte
	if depth > 0 {
		room[depth] = grow(depth - 1)
	}
	return room[depth/2]
}

//export inGo
func inGo(depth C.int) {
	grow(100)
	if depth > 0 {
		C.enter_c(depth - 1)
	} else {
		counter++
	}
}

func main() {
	C.enter_c(1)
	C.start_thread()
}
