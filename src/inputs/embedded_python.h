// A Python for Windows with a ._pth file, as portable applications ship it. That file is its whole import
// path, and makes it ignore PYTHONPATH and the like.
#ifndef INPUTS_EMBEDDED_PYTHON_H
#define INPUTS_EMBEDDED_PYTHON_H

#include "inputs/workload.h"

struct embedding {
    const char *file;
    struct shim_strings directories;
    bool imports_site;
    bool is_of_dll; // the file is named after Python's DLL, and so holds for any program that uses that
};

// NULL for any other interpreter. Leaves a refusal in the workload if the file cannot be read.
const struct embedding *embedding_of(struct workload *workload, const char *interpreter);
// Whether it is the ._pth file of a python.exe.
bool marks_embedded_python(struct shim_arena *arena, const char *file);

#endif
