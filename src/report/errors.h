// The errors that users meet and their causes, as def/errors.ini has them.
#ifndef REPORT_ERRORS_H
#define REPORT_ERRORS_H

#include "finder/libraries.h"
#include "report/report.h"

// When something can be the cause although doctor has not found it.
enum circumstance {
    WHEN_ALWAYS,
    WHEN_FOUND,   // never: doctor would have seen it
    WHEN_LIBRARY, // the message names one of the toolkit's libraries
    WHEN_NO_DRIVER,
    WHEN_DRIVER,
    WHEN_NO_GPU,
    WHEN_GPU,
    WHEN_OLD_GPU // the newest CUDA has dropped it
};

struct known_error {
    const char *name;
    const char *message;
    // Patterns for shim_match(), each of which may be NULL. The signs are for a text in lower case.
    const char *signs, *codes, *kinds;
    const char *cause, *cure;
    const char *fix; // may be NULL
    enum circumstance when;
};
SHIM_LIST(known_errors_list, const struct known_error);

extern const struct known_error known_errors[];
extern const size_t known_error_count;

// Those that the text tells of: by a number, a name or a phrase.
struct known_errors_list errors_in(struct shim_arena *arena, const char *text);
// The names of NVIDIA's libraries that the text has, and that do not come with the driver.
struct shim_names libraries_in(struct shim_arena *arena, const char *text);
// The first that doctor's kind of problem confirms. There must be one.
const struct known_error *error_for(enum problem_kind kind);
// With the cause for a headline, and the fix.
struct problem problem_for(struct shim_arena *arena, enum problem_kind kind);
// The cause, as a headline has it.
const char *headline_for(struct shim_arena *arena, const struct known_error *error);

// What fits the machine that the report is about.
const char *explanation(const struct report *machine, const struct known_errors_list *errors,
                        const struct shim_names *libraries, bool in_colour);

#endif
