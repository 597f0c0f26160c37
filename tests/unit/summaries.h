// The engine's results as short strings, so that one comparison checks all of a result. Items have "; "
// between them, and paths are relative to the scratch directory.
#ifndef TESTS_SUMMARIES_H
#define TESTS_SUMMARIES_H

#include "engine/solve.h"

// The file that answers to the name, or "nothing".
const char *file_for(const struct prediction *prediction, const char *name);
// "NAME TROUBLE[ (optional)]"
const char *failures_in(const struct prediction *prediction);
// "TARGET PLACEMENT[ as NAME]"
const char *links_in(struct solution solution);
// "NAME TROUBLE[ (cured)][ (minor)]"
const char *problems_in(struct solution solution);

#endif
