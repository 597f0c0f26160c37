// Texts, paths and version numbers. Paths are UTF-8, and ours use '/' on every platform.
#ifndef SHIM_TEXT_H
#define SHIM_TEXT_H

#include "base/list.h"

#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define SHIM_PRINTF(at) __attribute__((format(gnu_printf, at, (at) + 1)))
#elif defined(__GNUC__)
#define SHIM_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#else
#define SHIM_PRINTF(at)
#endif

const char *shim_copy_part(struct shim_arena *arena, const char *text, size_t length);
const char *shim_copy(struct shim_arena *arena, const char *text);
const char *shim_format(struct shim_arena *arena, const char *format, ...) SHIM_PRINTF(2);
const char *shim_replace(struct shim_arena *arena, const char *text, const char *old, const char *with);
const char *shim_lower_case(struct shim_arena *arena, const char *text);
// Keeps empty parts; NULL and "" have none.
struct shim_strings shim_split(struct shim_arena *arena, const char *text, const char *separators);
const char *shim_join(struct shim_arena *arena, const struct shim_strings *strings, const char *separator);

// False if either is NULL.
bool shim_equal(const char *a, const char *b);

// The one that ELF's DT_GNU_HASH tables use.
uint32_t shim_gnu_hash(const char *text);
bool shim_equal_any_case(const char *a, const char *b);
bool shim_starts_with(const char *text, const char *start);
bool shim_starts_with_any_case(const char *text, const char *start);
bool shim_ends_with(const char *text, const char *end);
bool shim_listed(const struct shim_strings *strings, const char *text);
void shim_put_in_order(struct shim_strings *strings);
bool shim_listed_in_order(const struct shim_strings *strings, const char *text);
// Adds the text unless it is there already, and says whether it was new.
bool shim_push_new(struct shim_arena *arena, struct shim_strings *strings, const char *text);
// A pattern of ours, never a user's: `*` is any text, `[a-z]` one of a range, and `|` parts alternatives.
bool shim_match(const char *pattern, const char *text);

const char *shim_path(struct shim_arena *arena, const char *directory, const char *name);
const char *shim_base_name(const char *path);
const char *shim_directory_of(struct shim_arena *arena, const char *path);

// As strcmp, but runs of digits compare as numbers: 12.10 is after 12.9.
int shim_compare_versions(const char *a, const char *b);
// The number that the text starts with, or 0.
unsigned shim_leading_number(const char *text);
// The last dotted number in the text, such as "12.3" of "/sdk/23.11/cuda/12.3/lib64", or "".
const char *shim_last_version(struct shim_arena *arena, const char *text);

#endif
