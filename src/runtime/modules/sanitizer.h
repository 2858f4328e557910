/* Getting along with GCC's AddressSanitizer, which refuses to start behind a preload. */
#ifndef ICHNAEA_RUNTIME_MODULES_SANITIZER_H
#define ICHNAEA_RUNTIME_MODULES_SANITIZER_H

/* Adds verify_asan_link_order=0 to its default options. Needs the runtime lock and an open guard. */
void sanitizer_allow_preload(void);

#endif
