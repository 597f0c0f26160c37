// The installers, for this folder's own files. Each gives a command, or NULL if it has no way.
// None displaces what is installed, since other code may use that: it then installs into a private directory,
// or has no way.
#ifndef REPORT_INSTALL_WAYS_H
#define REPORT_INSTALL_WAYS_H

#include "base/text.h"
#include "finder/packages.h"
#include "report/install/install.h"

// What is to be installed.
struct order {
    struct shim_arena *arena;
    const struct examination *examination;
    const struct failures *failures;
    unsigned cuda_major; // of the release that has it
    unsigned cuda_minor;
};

// The packages' names, or NULL if the packager lacks one.
const struct shim_strings *package_names(const struct order *order, enum shim_packager packager);
// The same as words of a command, each with its range of versions.
const char *package_words(const struct order *order, enum shim_packager packager);
// Whether no other minor release of that CUDA has the files.
bool needs_its_minor(const struct order *order);
// Whether the failure is that a file has gone or is damaged, so that its package would bring it back.
bool is_lost(const struct failure *failure);
// A directory of the user's that the finder searches, for these packages alone; NULL with no home.
const char *private_directory(const struct order *order, enum shim_packager packager);
// Ends a command that installs there. `kept` is what it would otherwise have displaced, or NULL.
const char *private_comment(struct shim_arena *arena, const char *kept);

// Into the environment that the input is of.
const char *into_conda_environment(const struct order *order);
const char *into_python_environment(const struct order *order);
// With no need of root.
const char *from_modules(const struct order *order);
const char *into_private_conda(const struct order *order);
const char *into_private_wheels(const struct order *order);
// For the whole machine.
const char *into_system(const struct order *order);

#endif
