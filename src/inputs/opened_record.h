// A bundle's record of what its programs were seen to open. No file tells that, and bundling again must not
// take away what `bundle --run` has added.
#ifndef INPUTS_OPENED_RECORD_H
#define INPUTS_OPENED_RECORD_H

#include "inputs/input.h"
#include "inputs/observation.h"

#define OPENED_RECORD_NAME "cudashim-opened.txt"

// Reads the input's record, if it has one, into the process groups from `first_group` on.
void add_recorded_loads(struct workload *workload, const struct input *input, size_t first_group);
// Adds what the input's own programs opened, and returns the other processes.
struct seen_processes record_loads(struct workload *workload, const struct input *input,
                                   const struct observation *observation);
// NULL if there is nothing to record.
const char *opened_record_text(const struct workload *workload);

#endif
