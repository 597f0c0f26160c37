#include "report/machine_state.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "os/files.h"
#include "report/errors.h"
#include "report/install/install.h"

#define MEMORY_DEVICE "/dev/nvidia-uvm"

enum {
    INVALID_DEVICE = 101,
    SYSTEM_NOT_READY = 802,
    LARGEST_ATTRIBUTE = 4096
};

static struct problem *add_state(const struct examination *examination, enum problem_kind kind,
                                 const char *seen)
{
    struct problem problem = problem_for(examination->arena, kind);
    problem.library = shim_driver_file(SHIM_HOST_PLATFORM);
    struct problem *added = add_problem(examination->report, problem);
    add_evidence(examination->arena, added, "sees", seen);
    return added;
}

bool check_container(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    static const char *const signs[] = {"/.dockerenv", "/run/.containerenv", "/.singularity.d",
                                        "/run/secrets/kubernetes.io"};
    const char *sign = NULL;
    for (size_t i = 0; i < COUNT(signs); i++)
        if (shim_exists(arena, signs[i]))
            sign = signs[i];
    const char *devices = shim_os_variable(arena, "NVIDIA_VISIBLE_DEVICES");
    bool expects_gpu =
        shim_kernel_module(&examination->engine->machine) || (devices && !shim_match("void|none", devices));
    if (!sign || !expects_gpu || shim_exists(arena, CONTROL_DEVICE) || shim_exists(arena, "/dev/dxg"))
        return false;
    add_state(examination, KIND_CONTAINER_WITHOUT_GPU, shim_format(arena, "%s, and no " CONTROL_DEVICE, sign))
        ->alternative = "podman run --device nvidia.com/gpu=all IMAGE  # or Apptainer's --nv, or a "
                        "Kubernetes limit of nvidia.com/gpu";
    return true;
}

// The driver's rules for that variable are many, so it is asked again without.
static bool check_variable(const struct examination *examination, const struct shim_candidate *driver,
                           const struct probe *probe)
{
    struct shim_arena *arena = examination->arena;
    if ((probe->status != CUDA_NO_DEVICE && probe->status != INVALID_DEVICE) ||
        !shim_os_variable_names(arena, VISIBLE_DEVICES).count)
        return false;
    struct probe without = probe_driver(arena, driver->module.path, true);
    if (!probe_found_gpu(&without))
        return false;
    const char *value = shim_os_variable(arena, VISIBLE_DEVICES);
    struct problem *problem =
        add_state(examination, KIND_HIDDEN_GPUS,
                  shim_format(arena, "it is \"%s\", and without it the driver has %d GPU(s), numbered from 0",
                              value ? value : "", without.devices));
    if (HOST_SYSTEM->pastes_into_cmd)
        problem->fix = commented(arena, error_for(KIND_HIDDEN_GPUS)->cure);
    return true;
}

static bool check_devices(const struct examination *examination, const struct probe *probe)
{
    struct shim_arena *arena = examination->arena;
    struct shim_strings devices = shim_expand(arena, "/dev", "nvidiactl|nvidia-uvm|nvidia[0-9]*", "");
    const char *denied = NULL;
    size_t gpus = 0;
    bool has_open_gpu = false;
    FOR_EACH (const char, device, devices) {
        bool is_gpu = shim_match("*[0-9]", device);
        gpus += is_gpu;
        has_open_gpu |= is_gpu && may_use_device(device);
        denied = !is_gpu && !may_use_device(device) ? device : denied;
    }
    if (denied || (gpus && !has_open_gpu))
        add_state(
            examination, KIND_DEVICE_DENIED,
            shim_format(arena, "no permission to read and write %s", denied ? denied : "any /dev/nvidiaN"));
    else if (shim_exists(arena, CONTROL_DEVICE) && !shim_exists(arena, MEMORY_DEVICE))
        add_state(examination, KIND_NO_UVM, CONTROL_DEVICE ", and no " MEMORY_DEVICE);
    else if (probe->status == CUDA_NO_DEVICE && (!gpus || !shim_exists(arena, CONTROL_DEVICE)))
        add_state(examination, KIND_NO_DEVICE_FILES,
                  gpus ? "no " CONTROL_DEVICE : "no /dev/nvidia0, nor any other GPU's");
    else
        return false;
    return true;
}

static bool attribute_starts(struct shim_arena *arena, const char *device, const char *name,
                             const char *start)
{
    size_t size;
    const char *text =
        shim_os_read_kernel_file(arena, shim_path(arena, device, name), LARGEST_ATTRIBUTE, &size);
    return text && shim_starts_with(text, start);
}

// A card that vfio holds is meant for a virtual machine.
static bool check_cards(const struct examination *examination, bool has_driver)
{
    struct shim_arena *arena = examination->arena;
    struct shim_strings devices = shim_expand(arena, "/sys/bus/pci/devices", "*", "");
    FOR_EACH (const char, device, devices) {
        if (!attribute_starts(arena, device, "vendor", "0x10de") ||
            !attribute_starts(arena, device, "class", "0x03"))
            continue;
        const char *link = link_target(arena, shim_path(arena, device, "driver"));
        const char *holder = link ? shim_base_name(link) : NULL;
        bool is_nouveau =
            holder ? shim_match("nouveau|nova*|Nova*", holder) : shim_exists(arena, "/sys/module/nouveau");
        if (holder && !is_nouveau)
            continue;
        struct problem *problem =
            add_state(examination, is_nouveau ? KIND_NOUVEAU : KIND_NO_KERNEL_MODULE,
                      shim_format(arena, "an NVIDIA card at %s, with %s", shim_base_name(device),
                                  is_nouveau ? "nouveau" : "no driver"));
        if (is_nouveau || !has_driver)
            problem->fix = driver_install_command(examination, 0);
        return true;
    }
    return false;
}

bool check_machine_state(const struct examination *examination, const struct shim_candidate *driver,
                         const struct probe *probe)
{
    struct shim_machine *machine = &examination->engine->machine;
    bool has_answered = driver && probe->end == PROBE_ANSWERED;
    if (has_answered && probe->status == SYSTEM_NOT_READY)
        return add_state(examination, KIND_NO_FABRIC_MANAGER, describe_probe(examination->arena, probe)) !=
               NULL;
    // A laptop's owner may well prefer nouveau, or hide the GPU, until some program wants CUDA.
    bool wants_gpu = examination->report->has_cuda || examination->input->kind == INPUT_MACHINE;
    if (has_answered && wants_gpu && check_variable(examination, driver, probe))
        return true;
    if (HOST_SYSTEM->pastes_into_cmd || shim_on_wsl(machine))
        return false;
    if (shim_kernel_module(machine))
        return has_answered && check_devices(examination, probe);
    return wants_gpu && check_cards(examination, driver != NULL);
}
