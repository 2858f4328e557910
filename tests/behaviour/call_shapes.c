/*
 * Functions that are awkward to trace: tail calls, a loop back to the entry, one byte of code, a first instruction
 * that touches an object or calls, and a return to a place that jumps reach too.
 *
 * record: -w counter --call 'shape_*'
 * varies: values
 */
#include "expect.h"

volatile int counter;

int shape_even(int n), shape_odd(int n), shape_loop(int n), shape_store(int value), shape_calls_at_once(void);
void shape_empty(void), call_if(int wanted);

#define FUNCTION(name, body)                                                                                           \
    ".globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body "\n.cfi_endproc\n.size " #name   \
    ", . - " #name "\n"

// clang-format off
__asm__(".text\n"
        FUNCTION(shape_even, "mov $1, %eax; dec %edi; jns shape_odd; ret")
        FUNCTION(shape_odd, "xor %eax, %eax; dec %edi; jns shape_even; ret")
        FUNCTION(shape_loop, "dec %edi; jnz shape_loop; mov $7, %eax; ret")
        FUNCTION(shape_empty, "ret")
        FUNCTION(shape_store, "mov %edi, counter(%rip); mov %edi, %eax; ret")
        FUNCTION(shape_calls_at_once, "call shape_empty; mov $9, %eax; ret")
        FUNCTION(call_if, "test %edi, %edi; jz 1f; call shape_empty; 1: ret"));
// clang-format on

int main(void)
{
    for (int i = 0; i < 3 * ROUNDS; i++) {
        CHECK(shape_even(2) == 1);
        EXPECT("call name=shape_even args=?2,* stack=shape_even,main");
        EXPECT("call name=shape_odd args=?1,* stack=shape_odd,main");
        EXPECT("call name=shape_even args=?0,* stack=shape_even,main");
        EXPECT("return name=shape_even result=1");
        EXPECT("return name=shape_odd result=1");
        EXPECT("return name=shape_even result=1");

        CHECK(shape_loop(5) == 7);
        EXPECT("call name=shape_loop args=?5,*");
        EXPECT("return name=shape_loop result=7");

        CHECK(shape_store(i) == i);
        EXPECT("call name=shape_store");
        EXPECT("write counter new=%d stack=shape_store,main", i);
        EXPECT("return name=shape_store result=%d", i);

        CHECK(shape_calls_at_once() == 9);
        EXPECT("call name=shape_calls_at_once");
        EXPECT("call name=shape_empty stack=shape_empty,shape_calls_at_once,main");
        EXPECT("return name=shape_empty unwound=none");
        EXPECT("return name=shape_calls_at_once result=9");

        call_if(1);
        call_if(0);
        EXPECT("call name=shape_empty stack=shape_empty,call_if,main");
        EXPECT("return name=shape_empty unwound=none");
    }
    return 0;
}
