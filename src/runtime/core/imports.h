/* Rebinding the functions that other libraries import. Each needs the runtime lock and an open guard. */
#ifndef ICHNAEA_RUNTIME_CORE_IMPORTS_H
#define ICHNAEA_RUNTIME_CORE_IMPORTS_H

/* Points the decoder's memcpy, memset and strlen at ours. Those that it was linked to may be a sanitizer's, use
 * vector state that we do not save, or be patched. Only the first call does anything. */
void imports_redirect_decoder(void);

/* Adds to the default options of GCC's AddressSanitizer, which otherwise refuses to start behind a preload. */
void imports_appease_sanitizer(void);

#endif
