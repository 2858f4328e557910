#ifndef FORMS_H
#define FORMS_H

#define STORE(place, value) (*(volatile __typeof__(place) *)&(place) = (value))
/* Stops the optimiser from splitting or dropping the variable. */
#define KEEP(variable) __asm__ volatile("" : : "r"(&(variable)) : "memory")

#ifdef __cplusplus
/* Compilers describe it only in the unit that has its virtual table. */
struct Shape {
    virtual int area();
    int sides; // NOLINT(misc-non-private-member-variables-in-classes): it is watched by name
};
#endif

void elsewhere(void);

#endif
