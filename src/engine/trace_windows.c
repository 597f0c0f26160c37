// Windows has no way to ask its loader without running the code.
#include "engine/trace.h"

struct trace trace_loads(struct prediction *prediction, const struct loads *loads, bool is_lazy)
{
    (void)prediction;
    (void)loads;
    (void)is_lazy;
    return (struct trace){0};
}

bool loader_refuses_executable_stacks(void)
{
    return false;
}
