/* A seed for the fuzzer: as much of the runtime as its linker looks at, with each kind of relocation. */
#include "format/attach.h"

extern int imported_variable;
extern void imported_function(void);
static int own;
int *pointers[] = {&own, &own + 1, &imported_variable};
struct attach_abi abi __asm__(ATTACH_ABI_SYMBOL) = {.version = ATTACH_VERSION, .entry = pointers};

int use(void);

int use(void)
{
    imported_function();
    return imported_variable;
}
