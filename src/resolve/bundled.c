#include "resolve/bundled.h"

#include "base/text.h"
#include "finder/search.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LARGEST_REMEMBERED_FILE = 1 << 20
};

struct shim_strings remembered_in(struct shim_arena *arena, const char *directory)
{
    const char *text = directory && !shim_os_privileged()
                           ? shim_read_whole(arena, shim_path(arena, directory, REMEMBERED_FILE),
                                             LARGEST_REMEMBERED_FILE, NULL)
                           : NULL;
    struct shim_strings lines = shim_split(
        arena, text && shim_starts_with(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text,
        "\r\n");
    struct shim_strings variables = {0};
    FOR_EACH (const char, line, lines)
        if (shim_match("[A-Z]*=*", line))
            shim_push(arena, &variables, line);
    return variables;
}

bool is_gpu_optional_on(const struct shim_machine *machine)
{
    return shim_switch(machine->arena, GPU_OPTIONAL_VARIABLE) ||
           shim_listed(&machine->remembered, GPU_OPTIONAL_VARIABLE "=1");
}
