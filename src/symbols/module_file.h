/*
 * One ELF file, with its symbols and its debug info. Both are loaded on first use, from the file itself or from a
 * separate debug file, which may come from a debuginfod server. A module_file is for one thread at a time.
 *
 * Every address is as the ELF file counts it, without a load bias.
 */
#ifndef ICHNAEA_SYMBOLS_MODULE_FILE_H
#define ICHNAEA_SYMBOLS_MODULE_FILE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A defined function, variable or label. An exported one is listed for each table that has it. */
struct module_symbol {
    const char *name;   /* mangled, and without a version */
    const char *source; /* for a local symbol, the file name that the table gives; else NULL */
    uint64_t address;   /* for STT_TLS, an offset in the module's TLS block */
    uint64_t size;      /* without a sanitizer's red zone */
    uint8_t type;       /* STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_TLS or STT_NOTYPE */
    uint8_t binding;    /* STB_* */
    bool hidden;        /* it was global until it was linked; lld and gold give it a source all the same */
    bool dynamic;       /* from .dynsym */
    bool superseded;    /* an old version, kept for programs linked long ago */
};

static inline bool symbol_was_global(const struct module_symbol *symbol)
{
    return symbol->source == NULL || symbol->hidden;
}

/* What Go's linker gives as the source of all its symbols. */
#define GO_SYMBOL_SOURCE "go.go"

struct module_file;

/* `debug_dirs` is NULL, or a NULL-terminated list that is copied, and searched before /usr/lib/debug. */
struct module_file *module_file_open(const char *path, const char *const *debug_dirs, GError **error);
/* The same for an ELF image in memory, such as the vDSO. It is copied. */
struct module_file *module_file_open_image(const char *name, const void *image, size_t size, GError **error);
void module_file_close(struct module_file *file);

/* When a debuginfod server is asked for a debug file that this machine lacks. A program loads dozens of the system's
 * libraries, whose private symbols hardly ever matter. */
enum module_fetching {
    FETCH_AS_NEEDED, /* for debug info; and for symbols, unless it is one of those libraries. The default */
    FETCH_ALWAYS,    /* the user has named the module */
    FETCH_HURRIED,   /* a process waits: never for the system's files, and only briefly for other libraries */
};

/* Call before the symbols and the debug info are first used. */
void module_file_set_fetching(struct module_file *file, enum module_fetching fetching);

const char *module_file_path(const struct module_file *file);
/* The last part of that path once links are followed. The caller frees it. */
char *module_file_real_name(const struct module_file *file);
Elf *module_file_elf(const struct module_file *file);
/* The build id's length, or 0 if there is none. */
size_t module_file_build_id(const struct module_file *file, const uint8_t **bytes);

/* The full symbol table, the debug file's if this one is stripped, and then .dynsym. Stripped Go code has
 * symbols made from its function table. Valid until the file is closed. */
const struct module_symbol *module_file_symbols(struct module_file *file, size_t *count);
/* Whether there is a full symbol table, so that a name which it lacks has no storage in this module. */
bool module_file_has_symtab(struct module_file *file);

/* See linked_libc.h and unwind_index.h. Never NULL. */
const struct linked_libc *module_file_libc(struct module_file *file);
const struct unwind_index *module_file_unwind_index(struct module_file *file);

/* Whether some of its code is in that language. Neither reads the debug info. */
bool module_file_has_fortran(struct module_file *file);
bool module_file_has_go(const struct module_file *file);

/* See go_table.h. NULL if it has no Go code, or else with an error. */
const struct go_table *module_file_go_table(struct module_file *file, GError **error);

/* NULL if there is no debug info. The first call is slow when the info is compressed. */
Dwarf *module_file_dwarf(struct module_file *file);

/* Why some of the debug info cannot be read, with the remedy. NULL if all can, or if it has not been loaded yet. */
const char *module_file_dwarf_problem(struct module_file *file);

/* See type_index.h. It loads the debug info. */
struct type_index *module_file_types(struct module_file *file);

/* A number, never 0, that names the type in any later opening of the same debug info: class_meta.type_key. */
uint64_t module_file_type_key(struct module_file *file, Dwarf_Die *type);
/* The reverse. False if the key names nothing here. */
bool module_file_type(struct module_file *file, uint64_t key, Dwarf_Die *type);

#endif
