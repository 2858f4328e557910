/* The program's vector and mask registers, which the runtime's own code leaves alone. */
#ifndef ICHNAEA_RUNTIME_ARCH_VECTORS_H
#define ICHNAEA_RUNTIME_ARCH_VECTORS_H

void vector_read_mm(unsigned number, void *out);
void vector_read_xmm(unsigned number, void *out);
void vector_read_ymm(unsigned number, void *out);
void vector_read_zmm(unsigned number, void *out);
void vector_read_mask(unsigned number, void *out);

void vector_write_ymm(unsigned number, const void *from);
void vector_write_mask(unsigned number, const void *from);

#endif
