/* The only place where lower layers learn of higher ones. */
#ifndef ICHNAEA_RUNTIME_MAIN_WIRING_H
#define ICHNAEA_RUNTIME_MAIN_WIRING_H

#include "runtime/signal/actions.h"

#include <stdbool.h>

/* Fills in every table of hooks. It comes before all else. */
void wiring_connect(void);

/* Makes the sites that name no instruction. The caller has its block. False if there is no memory. */
bool wiring_add_sites(void);

#endif
