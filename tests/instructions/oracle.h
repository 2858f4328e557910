/* Which bytes a trial reads and writes, found without the tracer. */
#ifndef ICHNAEA_TESTS_ORACLE_H
#define ICHNAEA_TESTS_ORACLE_H

#include "trial.h"

/* Prints the ranges of the object that the events must cover, and those that they may, for reads and for writes. */
void oracle_print(struct trial *trial, const struct outcome *outcome);

#endif
