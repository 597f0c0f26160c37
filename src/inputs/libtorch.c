#include "inputs/libtorch.h"

#include "finder/discovery.h"
#include "inputs/folder.h"
#include "os/paths.h"

static bool has(struct shim_arena *arena, const char *directory, const char *pattern)
{
    struct shim_strings paths = shim_expand(arena, directory, pattern, "");
    return paths.count && shim_exists(arena, paths.items[0]);
}

bool is_libtorch(struct shim_arena *arena, const char *directory)
{
    return has(arena, directory, "share/cmake/Torch") || has(arena, directory, "lib/libtorch.so|torch.dll");
}

bool has_own_programs(struct shim_arena *arena, const char *directory)
{
    static const char torchs[] = "torch_shm_manager|protoc*|*_test|*_test.exe|test_*|*Test|tutorial_*";
    // A conda prefix with libtorch in it has the programs of every package that it depends on.
    if (has(arena, directory, "conda-meta") && has(arena, directory, "share/cmake/Torch"))
        return false;
    if (has(arena, directory, "libexec"))
        return true;
    struct shim_strings programs = main_programs(arena, directory);
    FOR_EACH (const char, program, programs)
        if (!shim_match(torchs, shim_base_name(program)))
            return true;
    return false;
}

void add_libtorch(struct workload *workload, const char *directory)
{
    struct shim_arena *arena = workload->arena;
    directory = shim_os_real_path(arena, directory);
    struct process *process = describe_process(workload, add_process_group(workload, NULL, directory), NULL);
    // Its lib may be a whole conda prefix's. The others are its dependencies, tests, and what it opens with a
    // GPU.
    struct shim_strings libraries =
        shim_expand(arena, directory, "lib/libtorch.so|libtorch_cuda.so|torch.dll|torch_cuda.dll", "");
    FOR_EACH (const char, library, libraries)
        add_opened_file(arena, process, (struct opened_file){.path = library});
}
