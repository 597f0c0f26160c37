#include "engine/driver.h"
#include "os/paths.h"
#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(driver);

#define NVML "libnvidia-ml.so.1"
// Every real driver is older than these.
#define KERNEL "9000.1"
#define NEWER "9100.1"

static const char *install_host_driver(const char *directory, const char *version)
{
    const char *file = shim_format(arena, "%s/libcuda.so.%s", directory, version);
    REAL_DRIVER(file, .soname = DRIVER, .is_for_host = true);
    return write_link(shim_path(arena, directory, DRIVER), file);
}

// A driver that is newer than the kernel module stands ahead of the module's own, and its trial ends thus.
static struct solution solved_after_trial(struct probe probe)
{
    install_host_driver("system", KERNEL);
    struct shim_file_info newer = shim_os_stat(arena, install_host_driver("compat", NEWER));
    set_variable("LD_LIBRARY_PATH", "compat");
    process_of(PROGRAM("app/main", .needs = DRIVER, .is_for_host = true));
    struct engine *engine = new_engine();
    engine->machine.kernel_module = KERNEL;
    map_add(arena, &engine->probes, identity_of(arena, &newer), KEEP(arena, struct probe, &probe));
    return *solve_groups(engine).items[0];
}

Test(driver, one_that_is_out_of_reach_is_linked_under_both_names)
{
    REAL_DRIVER(TOOLKIT DRIVER);
    process_of(PROGRAM("app/main"))->may_open_driver = true;
    EXPECT_TEXT(links_in(solved()), TOOLKIT DRIVER " last; toolkit/lib64/" DRIVER " last as libcuda.so");
    EXPECT_TEXT(problems_in(solved()), DRIVER " missing (cured)");
}

Test(driver, the_link_name_must_lead_to_the_very_same_file)
{
    REAL_DRIVER("system/" DRIVER);
    write_link("system/libcuda.so", "system/" DRIVER);
    process_of(PROGRAM("app/main"))->may_open_driver = true;
    EXPECT_TEXT(links_in(solved()), "");
    REAL_DRIVER("path/libcuda.so", .soname = DRIVER);
    set_variable("LD_LIBRARY_PATH", "path");
    EXPECT_TEXT(links_in(solved()), "system/" DRIVER " first as libcuda.so");
}

Test(driver, having_none_is_minor)
{
    process_of(PROGRAM("app/main"))->may_open_driver = true;
    EXPECT_TEXT(problems_in(solved()), DRIVER " missing (minor)");
}

Test(driver, one_that_fails_its_trial_gives_way)
{
    struct solution solution = solved_after_trial((struct probe){PROBE_ANSWERED, .status = 803});
    EXPECT_TEXT(links_in(solution), "system/" DRIVER " first");
    EXPECT_TEXT(problems_in(solution), DRIVER " fails (cured)");
}

Test(driver, one_that_finds_no_gpu_stands)
{
    EXPECT_TEXT(problems_in(solved_after_trial((struct probe){PROBE_ANSWERED, .status = CUDA_NO_DEVICE})),
                "");
}

Test(driver, one_that_is_slow_to_start_stands)
{
    EXPECT_TEXT(problems_in(solved_after_trial((struct probe){.end = PROBE_TIMED_OUT})), "");
}

Test(driver, one_that_came_with_the_input_is_not_tried)
{
    shim_push(arena, &workload.folders, scratch_path("compat"));
    EXPECT_TEXT(problems_in(solved_after_trial((struct probe){.end = PROBE_CRASHED})), "");
}

Test(driver, one_that_came_with_the_input_is_tried_if_that_will_run)
{
    shim_push(arena, &workload.folders, scratch_path("compat"));
    workload.will_run = true;
    EXPECT_TEXT(problems_in(solved_after_trial((struct probe){.end = PROBE_CRASHED})),
                DRIVER " fails (cured)");
}

Test(driver, it_is_linked_with_the_companions_that_the_loader_would_miss)
{
    REAL_DRIVER(TOOLKIT DRIVER);
    LIBRARY(TOOLKIT "libnvidia-ptxjitcompiler.so.1");
    LIBRARY(TOOLKIT NVML);
    write_link("system/" NVML, TOOLKIT NVML);
    process_of(PROGRAM("app/main", .needs = DRIVER));
    EXPECT_TEXT(links_in(solved()), TOOLKIT DRIVER " last; " TOOLKIT "libnvidia-ptxjitcompiler.so.1 last");
}

Test(driver, a_companion_that_lacks_a_function_gives_way_only_to_one_that_has_it)
{
    LIBRARY("system/" NVML);
    process_of(PROGRAM("app/main", .needs = NVML, .imports = "nvmlNew", .binds_now = true));
    LIBRARY("app/" NVML);
    EXPECT_TEXT(links_in(solved()), "");
    LIBRARY("app/" NVML, .exports = "nvmlNew");
    EXPECT_TEXT(links_in(solved()), "app/" NVML " last");
}
