/*
 * What was logged survives abort, whose signal is the last event.
 *
 * record: -w counter
 * status: 134
 */
#include "expect.h"

volatile int counter;

int main(void)
{
    counter = 1;
    EXPECT("write counter new=1");
    EXPECT("signal name=SIGABRT stack=...,*abort,main");
    abort();
}
