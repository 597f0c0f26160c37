// Criterion runs each test in a process of its own, so none of this is shared.
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include "base/text.h"
#include "os/os.h"

#include <criterion/criterion.h>

extern struct shim_arena *const arena;

// The path of a file with this content, which is gone when the test ends.
const char *scratch_file(const void *content, size_t size);

// The `init` and `fini` of a suite that needs a directory. The paths below are relative to that.
void make_scratch_directory(void);
void remove_scratch_directory(void);

const char *scratch_path(const char *path);
const char *within_scratch(const char *absolute_path);
// Each makes the directories on the way, and returns the absolute path.
const char *write_bytes(const char *path, const void *content, size_t size);
const char *write_text(const char *path, const char *text);
const char *write_link(const char *path, const char *target);

// As cr_expect_str_eq, but shows both strings.
#define EXPECT_TEXT(actual, expected)                                                                        \
    do {                                                                                                     \
        const char *got = (actual);                                                                          \
        const char *wanted = (expected);                                                                     \
        cr_expect(shim_equal(got, wanted), "\"%s\" is not \"%s\"", got ? got : "(null)", wanted);            \
    } while (0)

#endif
