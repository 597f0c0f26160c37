// Writing text for a shell so that it stays text.
#ifndef BASE_SHELLS_H
#define BASE_SHELLS_H

#include "base/list.h"

struct shell;

// NULL if there is none of that name.
const struct shell *shell_named(const char *name);
// A command that exports the variable. NULL if the value has a line break, and this shell cannot take one.
const char *assignment(struct shim_arena *arena, const struct shell *shell, const char *name,
                       const char *value);
// One word, quoted only if it needs to be.
const char *quoted(struct shim_arena *arena, const struct shell *shell, const char *word);
// The words of a line for sh that was written with quoted().
struct shim_strings unquoted_words(struct shim_arena *arena, const char *line);
// Control characters are written out, so that a file's name cannot drive the terminal.
const char *printable(struct shim_arena *arena, const char *text, bool keep_newlines);

#endif
