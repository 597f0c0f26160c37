#include "finder/verdict.h"

#include "base/text.h"
#include "finder/cuda_version.h"

// Stubs and WSL's driver, which only forwards to Windows, are about 100 KB; real libraries are megabytes.
enum {
    LARGEST_THIN_LIBRARY = 1 << 19
};

bool shim_reject(struct shim_candidate *candidate, enum shim_verdict verdict, const char *reason)
{
    candidate->verdict = verdict;
    candidate->reason = reason;
    return false;
}

const char *shim_first_lacking(const struct shim_object *object, const struct shim_strings *symbols)
{
    FOR_EACH (const char, symbol, *symbols)
        if (!shim_listed_in_order(&object->exports, symbol))
            return symbol;
    return NULL;
}

bool shim_exports_all(struct shim_arena *arena, const char *path, const struct shim_strings *symbols)
{
    struct shim_symbol_filter filter = {.exports = true, .keep = shim_may_be_nvidia_symbol};
    shim_push_all(arena, &filter.only_exports, symbols);
    shim_put_in_order(&filter.only_exports);
    struct shim_object object;
    return !shim_object_read(arena, path, &filter, &object) && !shim_first_lacking(&object, symbols);
}

// People copy stubs out of their directory, so the content has to tell too. The driver's stub needs
// nothing; the others print a complaint when called.
static bool is_stub(struct shim_arena *arena, const struct shim_request *request,
                    const struct shim_object *object, const char *real_path)
{
    struct shim_object read;
    if (request->name.library->traits & SHIM_THE_DRIVER)
        return !object->needed.count && !shim_object_read(arena, real_path, &shim_nvidia_imports, &read) &&
               !read.has_imports;
    const char *complaint =
        request->name.library->traits & SHIM_WITH_DRIVER ? "is a stub library" : "stub version of";
    return object->file.size <= LARGEST_THIN_LIBRARY &&
           (shim_ends_with(shim_directory_of(arena, real_path), "/stubs") ||
            shim_file_mentions(arena, real_path, complaint, LARGEST_THIN_LIBRARY));
}

static bool check_name(struct shim_arena *arena, const struct shim_request *request,
                       struct shim_candidate *candidate, const char *real_path)
{
    const char *soname = candidate->module.object.soname;
    struct shim_name offered;
    bool named = shim_name_parse(arena, soname ? soname : shim_base_name(real_path), &offered);
    if (!named && !soname)
        return true;
    if (!named || !shim_equal(offered.stem, request->name.stem))
        return shim_reject(candidate, SHIM_OTHER_LIBRARY,
                           shim_format(arena, "another library (%s)", soname ? soname : offered.file));
    // With no SONAME the driver's file name is all that there is, and that has the release, not the ABI.
    if (shim_versions_agree(&request->name, &offered) ||
        (!soname && offered.library->traits & SHIM_WITH_DRIVER))
        return true;
    return shim_reject(candidate, SHIM_OTHER_MAJOR,
                       shim_format(arena, "another major version (%s)", offered.file));
}

// A wrong copy brings wrong dependencies, so neither it nor they tell what is wanted.
static struct shim_modules besides(struct shim_arena *arena, const struct shim_modules *modules,
                                   const char *file)
{
    struct shim_modules others = {0};
    FOR_EACH (const struct shim_module, module, *modules)
        if (!shim_equal(module->object.soname, file) &&
            !(module->parent && shim_equal(module->parent->object.soname, file)))
            shim_push(arena, &others, module);
    return others;
}

static uint32_t majors_of(struct shim_arena *arena, const struct shim_modules *modules, bool with_nvidias)
{
    uint32_t majors = 0;
    struct shim_name name;
    FOR_EACH (const struct shim_module, module, *modules)
        if (with_nvidias || !module->object.soname || !shim_name_parse(arena, module->object.soname, &name))
            majors |= shim_cuda_majors(arena, &module->object);
    return majors;
}

uint32_t shim_majors_wanted(struct shim_machine *machine, const struct shim_request *request)
{
    struct shim_arena *arena = machine->arena;
    if (!shim_spans_cuda_majors(&request->name))
        return 0;
    struct shim_modules needers = besides(arena, &request->needers, request->name.file);
    uint32_t wanted = majors_of(arena, &needers, true);
    wanted = wanted ? wanted : majors_of(arena, &request->loaded_with, false);
    struct shim_modules modules =
        wanted ? needers : besides(arena, &request->process->modules, request->name.file);
    for (int with_nvidias = 0; !wanted && with_nvidias < 2; with_nvidias++)
        wanted = majors_of(arena, &modules, with_nvidias);
    if (wanted)
        return wanted;
    uint32_t possible = shim_cuda_majors_possible(arena, &modules);
    uint32_t installed = request->needers.count ? shim_cuda_major_installed_for(machine, request->process,
                                                                                request->needers.items[0])
                                                : 0;
    return installed && (!possible || possible & installed) ? installed : possible;
}

static const char *cuda_in_words(struct shim_arena *arena, uint32_t majors)
{
    // A range is open at one end.
    bool is_several = majors & (majors - 1);
    const char *range = majors >> 31 ? " or later" : is_several ? " or earlier" : "";
    majors = majors >> 31 ? ~majors + 1 : majors;
    unsigned major = 0;
    while (majors >>= 1)
        major++;
    return shim_format(arena, "CUDA %u%s", major, range);
}

static bool check_cuda_major(struct shim_arena *arena, const struct shim_request *request,
                             struct shim_candidate *candidate, const char *real_path, uint32_t wanted)
{
    uint32_t offered =
        wanted ? shim_cuda_majors_of_copy(arena, &request->name, &candidate->module, real_path) : 0;
    return !offered || offered & wanted ||
           shim_reject(
               candidate, SHIM_OTHER_MAJOR,
               shim_format(arena, "another major version (it is from %s)", cuda_in_words(arena, offered)));
}

void shim_weigh_hints(struct shim_machine *machine, const struct shim_request *request,
                      struct shim_candidate *candidate)
{
    struct shim_arena *arena = machine->arena;
    uint32_t wanted = candidate->verdict == SHIM_FIT ? shim_majors_wanted(machine, request) : 0;
    uint32_t hinted = wanted ? shim_cuda_majors_hinted(arena, &request->name, &candidate->module,
                                                       shim_os_real_path(arena, candidate->module.path))
                             : 0;
    if (hinted && !(hinted & wanted))
        shim_reject(
            candidate, SHIM_OTHER_RELEASE,
            shim_format(arena, "a last resort, since it was built with %s", cuda_in_words(arena, hinted)));
}

// In a live process the loader itself refuses such a copy, and the search goes on.
static bool check_c_library(struct shim_machine *machine, const struct shim_request *request,
                            struct shim_candidate *candidate, const struct shim_versions *versions)
{
    FOR_EACH (const char, version, versions->needed) {
        // cudashim itself does not run on anything older.
        if (!shim_match("libc.so.6|libm.so.6", versions->needed_from.items[version_at]) ||
            shim_match("GLIBC_2.[0-9]|GLIBC_2.[0-9].*|GLIBC_2.1[0-7]", version))
            continue;
        const struct shim_strings *defined = shim_c_library_versions(machine, request->process);
        if (defined->count && !shim_listed_in_order(defined, version))
            return shim_reject(candidate, SHIM_NEEDS_NEWER_SYSTEM,
                               shim_format(machine->arena, "it needs a newer C library, with %s", version));
    }
    return true;
}

static bool check_release(struct shim_arena *arena, const struct shim_request *request,
                          struct shim_candidate *candidate)
{
    const struct shim_module *relative = shim_relative_among(arena, &request->needers, &request->name);
    const char *mismatch =
        relative ? shim_release_mismatch(arena, &request->name, &candidate->module, relative) : NULL;
    return !mismatch || shim_reject(candidate, SHIM_OTHER_RELEASE, mismatch);
}

static bool check_kernel(struct shim_machine *machine, const struct shim_request *request,
                         struct shim_candidate *candidate, const char *real_path)
{
    struct shim_arena *arena = machine->arena;
    if (!(request->name.library->traits & SHIM_WITH_DRIVER) ||
        request->process->platform == SHIM_WINDOWS_X86_64)
        return true;
    // Containers on WSL get its driver mounted at the usual Linux path.
    if (shim_on_wsl(machine))
        return (!*candidate->version && !(request->name.library->traits & SHIM_THE_DRIVER)) ||
               shim_starts_with(real_path, "/usr/lib/wsl/") ||
               shim_starts_with(candidate->module.path, "/usr/lib/wsl/") ||
               shim_file_mentions(arena, real_path, "dxcore", LARGEST_THIN_LIBRARY) ||
               shim_reject(candidate, SHIM_NOT_FOR_WSL, "a Linux driver, not WSL's driver");
    const char *kernel = shim_kernel_module(machine);
    if (!kernel || !*candidate->version || shim_compare_versions(candidate->version, kernel) >= 0)
        return true;
    return shim_reject(
        candidate, SHIM_OLDER_THAN_KERNEL,
        shim_format(arena, "version %s is older than the kernel module (%s)", candidate->version, kernel));
}

static bool check_symbols(struct shim_arena *arena, const struct shim_request *request,
                          struct shim_candidate *candidate)
{
    const char *lacking = request->name.library->traits & SHIM_WITH_DRIVER
                              ? NULL
                              : shim_first_lacking(&candidate->module.object, &request->symbols);
    return !lacking || shim_reject(candidate, SHIM_LACKS_NAMES, shim_format(arena, "lacks %s", lacking));
}

static bool check_file(const struct shim_request *request, struct shim_candidate *candidate)
{
    const struct shim_object *object = &candidate->module.object;
    if (candidate->defect)
        return shim_reject(candidate, SHIM_DEFECTIVE, shim_defect_text(candidate->defect));
    if (object->platform != request->process->platform)
        return shim_reject(candidate, SHIM_OTHER_ARCHITECTURE, "built for another architecture");
    if (!object->is_library)
        return shim_reject(candidate, SHIM_DEFECTIVE, "a program, not a shared library");
    return !object->is_stand_in || shim_reject(candidate, SHIM_STAND_IN, "a cudashim stand-in");
}

// A frozen application may have been given its builder's driver, under the bare SONAME.
static const char *release_of(struct shim_machine *machine, const struct shim_request *request,
                              const char *real_path)
{
    struct shim_arena *arena = machine->arena;
    const char *release = shim_release_in_name(arena, real_path);
    const struct shim_module *program = request->process->program;
    bool is_brought =
        !*release && request->name.library->traits & SHIM_THE_DRIVER && program &&
        shim_starts_with(real_path, shim_path(arena, shim_directory_of(arena, program->path), ""));
    return is_brought && shim_kernel_module(machine) ? shim_release_in_driver(arena, real_path) : release;
}

static struct shim_candidate *read_candidate(struct shim_arena *arena, const struct shim_request *request,
                                             const char *path, const char *origin,
                                             struct shim_versions *versions)
{
    struct shim_candidate *candidate = shim_alloc(arena, sizeof *candidate);
    if (!candidate)
        return NULL;
    *candidate =
        (struct shim_candidate){.module.path = path, .origin = origin, .reason = "fit", .version = ""};
    candidate->module.parent = request->needers.count ? request->needers.items[0] : NULL;
    // The first file on a stand-in's path is often itself.
    FOR_EACH (const struct shim_module, module, request->process->modules) {
        if (request->process->live && module->object.is_stand_in && shim_equal(module->path, path)) {
            candidate->module.object = (struct shim_object){.file = shim_os_stat(arena, path),
                                                            .platform = request->process->platform,
                                                            .is_library = true,
                                                            .is_stand_in = true};
            return candidate;
        }
    }
    // The driver imports nothing of NVIDIA's.
    struct shim_symbol_filter filter = {!(request->name.library->traits & SHIM_THE_DRIVER),
                                        request->symbols.count > 0, shim_may_be_nvidia_symbol,
                                        .not_of_stand_ins = true,
                                        .versions = request->process->live ? NULL : versions};
    shim_push_all(arena, &filter.only_exports, &request->symbols);
    shim_put_in_order(&filter.only_exports);
    candidate->defect = shim_object_read(arena, path, &filter, &candidate->module.object);
    return candidate;
}

struct shim_candidate *shim_judge(struct shim_machine *machine, const struct shim_request *request,
                                  const char *path, const char *origin)
{
    struct shim_arena *arena = machine->arena;
    struct shim_versions versions = {0};
    struct shim_candidate *candidate = read_candidate(arena, request, path, origin, &versions);
    if (!candidate || candidate->defect == SHIM_ABSENT)
        return NULL;
    if (!check_file(request, candidate))
        return candidate;
    const char *real_path = shim_os_real_path(arena, path);
    candidate->version = release_of(machine, request, real_path);
    uint32_t wanted = shim_majors_wanted(machine, request);
    if (is_stub(arena, request, &candidate->module.object, real_path))
        shim_reject(candidate, SHIM_STUB, "a link-time stub");
    else if (check_name(arena, request, candidate, real_path) &&
             check_cuda_major(arena, request, candidate, real_path, wanted) &&
             check_kernel(machine, request, candidate, real_path) &&
             check_c_library(machine, request, candidate, &versions) &&
             check_symbols(arena, request, candidate))
        check_release(arena, request, candidate);
    return candidate;
}

struct shim_candidate *shim_judge_loaded(struct shim_machine *machine, const struct shim_request *request,
                                         const struct shim_module *module)
{
    struct shim_arena *arena = machine->arena;
    const char *soname = module->object.soname;
    struct shim_name name;
    if (module->object.is_stand_in ||
        !shim_name_parse(arena, soname ? soname : shim_base_name(module->path), &name) ||
        !shim_equal(name.stem, request->name.stem) || !shim_versions_agree(&request->name, &name))
        return NULL;
    struct shim_candidate *candidate = shim_judge(machine, request, module->path, "already loaded");
    bool file_changed =
        !candidate || candidate->verdict == SHIM_DEFECTIVE || candidate->verdict == SHIM_STAND_IN;
    if (!candidate && !(candidate = shim_alloc(arena, sizeof *candidate)))
        return NULL;
    // A second driver is worse than a wrong one.
    if (file_changed || (name.library->traits & SHIM_THE_DRIVER && candidate->verdict != SHIM_STUB))
        *candidate = (struct shim_candidate){*module, "already loaded", .reason = "fit", .version = ""};
    candidate->loaded = true;
    return candidate;
}
