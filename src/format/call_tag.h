/* The runtime's own system calls carry this in the upper half of an argument, by which a seccomp filter knows them. */
#ifndef ICHNAEA_FORMAT_CALL_TAG_H
#define ICHNAEA_FORMAT_CALL_TAG_H

#define OWN_CALL_TAG 0x1c4ae0ca

#endif
