// Asks the system's real loader what a process would load and bind, as `ldd -r` does. No code of the files
// runs.
#ifndef ENGINE_TRACE_H
#define ENGINE_TRACE_H

#include "engine/prediction.h"

struct undefined_symbol {
    const struct loaded *importer;
    const char *name;
    bool has_version;
};
SHIM_LIST(undefined_symbols, const struct undefined_symbol);

struct trace {
    bool has_answered;
    const char *complaint; // its first line about anything but a symbol; may be NULL
    struct undefined_symbols undefined;
};

// For the prediction's start, and those of its loads. With `is_lazy`, only what is bound at the start
// counts. It does not answer for another platform, a program with a loader of its own, or one that names an
// auditor; nor where a library is given under another name than its own.
struct trace trace_loads(struct prediction *prediction, const struct loads *loads, bool is_lazy);
// True from glibc 2.41, whose dlopen no longer makes the stack executable for a library that asks.
bool loader_refuses_executable_stacks(void);

#endif
