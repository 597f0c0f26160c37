// Text files that people edit and that cross platforms: CMakeCache.txt, pyvenv.cfg, .pth files, manifests.
#ifndef INPUTS_TEXT_FILE_H
#define INPUTS_TEXT_FILE_H

#include "base/list.h"

enum {
    LARGEST_TEXT_FILE = 1 << 24
};

// Without a byte-order mark, blank lines, or space around each; any line ending will do.
struct shim_strings lines_of(struct shim_arena *arena, const char *text);
// The file's lines. False if it cannot be read or is past the limit.
bool read_lines(struct shim_arena *arena, const char *path, struct shim_strings *lines);
// The value of the last "KEY = VALUE" or "KEY:TYPE=VALUE" line with this key in any letter case, or NULL.
const char *value_in(struct shim_arena *arena, const struct shim_strings *lines, const char *key);

#endif
