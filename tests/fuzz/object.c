// The ELF or the PE reader, by MAGIC.
#include "fuzz.h"

#include "finder/cuda_version.h"
#include "finder/loader_order.h"
#include "object/elf.h"
#include "object/gpu_code.h"
#include "object/kernels.h"
#include "object/pe.h"

#ifndef MAGIC
#define MAGIC ""
#endif

static bool keep_all(const char *name)
{
    return name != NULL;
}

static void try_input(struct shim_arena *arena, const char *data, size_t size)
{
    struct shim_versions versions = {0};
    const struct shim_symbol_filter all = {true, true, .keep = keep_all, .versions = &versions};
    if (!shim_starts_with(data, MAGIC))
        return;
    shim_pe_headers_marked(data, size);
    shim_elf_notes_marked(data, size);
    struct shim_module module = {.path = file_with(arena, data, size)};
    struct kernels kernels = read_kernels(arena, module.path);
    assert(!kernels.obstacle || !targets_of(arena, &kernels).count);
    struct shim_object whole;
    enum shim_defect defect = shim_object_read(arena, module.path, &shim_nvidia_imports, &module.object);
    assert(defect != SHIM_UNREADABLE);
    if (shim_object_read(arena, module.path, &all, &whole) || defect)
        return;
    assert(shim_equal(shim_join(arena, &whole.needed, "/"), shim_join(arena, &module.object.needed, "/")));
    FOR_EACH (const char, name, whole.exports)
        assert(shim_listed_in_order(&whole.exports, name));
    assert(versions.needed.count == versions.needed_from.count);
    struct shim_symbol_filter one = {.exports = true, .keep = keep_all};
    shim_push(arena, &one.only_exports, whole.exports.count ? whole.exports.items[0] : "absent");
    shim_object_read(arena, module.path, &one, &(struct shim_object){0});
    struct shim_symbol_filter private = {.imports = true, .keep = keep_all, .imports_from = "libc.so.6"};
    shim_object_read(arena, module.path, &private, &(struct shim_object){0});
    shim_compiler_era_of(arena, module.path);
    shim_release_in_driver(arena, module.path);
    shim_own_loader(&(struct shim_machine){.arena = arena},
                    &(struct shim_object){.interpreter = module.path});
    shim_cuda_majors(arena, &whole);
    shim_run_path(&(struct shim_machine){.arena = arena},
                  &(struct shim_process){.platform = SHIM_HOST_PLATFORM}, &module);
}
