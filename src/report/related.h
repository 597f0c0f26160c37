// The engine's diagnoses, grouped so that one cause is told once.
#ifndef REPORT_RELATED_H
#define REPORT_RELATED_H

#include "report/checks.h"

struct related_diagnoses {
    enum problem_kind kind;
    const struct process_group *group; // of the first problem
    struct diagnoses libraries;        // the first problem about each library
    struct shim_strings needers;       // paths
    struct shim_strings packages;      // of Python's, that those belong to
    const char *installation;          // where the libraries that would do are; may be NULL
};
SHIM_LIST(related_lists, struct related_diagnoses);

// Of the serious problems.
struct related_lists group_diagnoses(const struct examination *examination);
// Sets the problem's fix, and its alternative if there is one. Each has been verified, or is a comment.
void prescribe(const struct examination *examination, const struct related_diagnoses *related,
               struct problem *problem);

#endif
