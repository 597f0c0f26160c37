// Windows has no way to ask its loader without running the code.
#include "engine/trace.h"

struct trace trace_openings(struct prediction *prediction, const struct openings *openings, bool is_lazy)
{
    (void)prediction;
    (void)openings;
    (void)is_lazy;
    return (struct trace){0};
}

bool loader_refuses_executable_stacks(void)
{
    return false;
}
