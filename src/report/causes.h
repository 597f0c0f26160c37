// The engine's problems, grouped so that one cause is told once.
#ifndef REPORT_CAUSES_H
#define REPORT_CAUSES_H

#include "report/checks.h"

struct cause {
    enum problem_kind kind;
    const struct job *job;      // of the first problem
    struct problems libraries;  // the first problem about each library
    struct shim_texts needers;  // paths
    struct shim_texts packages; // of Python's, that those belong to
    const char *installation;   // where the libraries that would do are; may be NULL
};
SHIM_LIST(causes, struct cause);

// Of the serious problems.
struct causes group_by_cause(const struct examination *examination);
// Sets the finding's fix, and its alternative if there is one. Each has been verified, or is a comment.
void prescribe(const struct examination *examination, const struct cause *cause, struct finding *finding);

#endif
