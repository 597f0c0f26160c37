// The flaws of a configuration under way, as cmake/judge.cmake reads them.
#ifndef REPORT_WARNINGS_H
#define REPORT_WARNINGS_H

#include "inputs/cmake_build.h"

// Each is a line that identifies it, and then its text. The text's lines are indented, so that CMake does not
// wrap them and they can be searched for and copied.
struct shim_strings warnings_about(const struct build *build);

#endif
