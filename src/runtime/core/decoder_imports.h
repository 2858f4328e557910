#ifndef ICHNAEA_RUNTIME_CORE_DECODER_IMPORTS_H
#define ICHNAEA_RUNTIME_CORE_DECODER_IMPORTS_H

/* Points the decoder's memcpy, memset and strlen at ours. Those that it was linked to may be a sanitizer's, use
 * vector state that we do not save, or be patched. Needs the runtime lock; only the first call does anything. */
void decoder_imports_redirect(void);

#endif
