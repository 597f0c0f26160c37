// Windows' programs and DLLs.
#ifndef SHIM_PE_H
#define SHIM_PE_H

#include "object/object.h"

// A stand-in has a section of this name.
#define SHIM_PE_MARK ".cushim"

void shim_pe_read(struct shim_file *file, const struct shim_symbol_filter *filter,
                  struct shim_object *object);
bool shim_pe_find_section(struct shim_file *file, const char *name, uint64_t *offset, uint64_t *size);
// Whether these first bytes of an image, in a file or in memory, list that section.
bool shim_pe_headers_marked(const void *headers, size_t size);

#endif
