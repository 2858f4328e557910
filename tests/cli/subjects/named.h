#ifndef NAMED_H
#define NAMED_H

void write_other_depth(void);

#endif
