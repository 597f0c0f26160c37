#include "finder/gpu.h"

#include "base/text.h"

// On Windows a driver is installed only for a card that is there. Jetson's module has another name.
static bool kernel_serves_gpu(struct shim_machine *machine)
{
    return SHIM_HOST_PLATFORM == SHIM_WINDOWS_X86_64 || shim_kernel_module(machine) || shim_on_wsl(machine) ||
           shim_exists(machine->arena, "/sys/module/nvgpu");
}

static bool is_turned_off(struct shim_arena *arena)
{
    static const char variable[] = "CUDA_VISIBLE_DEVICES";
    const char *value = shim_os_variable(arena, variable);
    return value ? *value == '-' : shim_os_variable_names(arena, variable).count > 0;
}

bool shim_has_gpu(struct shim_machine *machine, const struct shim_process *process)
{
    struct shim_request request = {.process = process};
    return process->platform == SHIM_HOST_PLATFORM && kernel_serves_gpu(machine) &&
           !is_turned_off(machine->arena) &&
           shim_name_parse(machine->arena, shim_driver_file(process->platform), &request.name) &&
           shim_search(machine, &request, NULL, NULL).chosen;
}

const char *shim_required_marker(struct shim_arena *arena, const char *stand_in)
{
    return shim_format(arena, "cudashim-%s.required", stand_in);
}
