#include "report/install/ways.h"

#include "finder/cuda_version.h"
#include "finder/layouts.h"
#include "os/paths.h"

const struct shim_strings *package_names(const struct order *order, enum shim_packager packager)
{
    struct shim_strings *names = NEW(order->arena, struct shim_strings);
    FOR_EACH (const struct failure, failure, *order->failures) {
        const char *package = shim_package_for(order->arena, &failure->name, packager, order->cuda_major);
        if (!package)
            return NULL;
        shim_push_new(order->arena, names, package);
    }
    return names;
}

// A package's version may go on after that of its file, so the third number is raised.
static const char *range_above(struct shim_arena *arena, const char *release)
{
    struct shim_strings numbers = shim_split(arena, release, ".");
    return numbers.count < 3
               ? NULL
               : shim_format(arena, ">=%s.%s.%u,<%u", numbers.items[0], numbers.items[1],
                             shim_leading_number(numbers.items[2]) + 1, shim_leading_number(release) + 1);
}

static const char *release_of_relative(struct shim_arena *arena, const struct failure *failure)
{
    struct shim_request request = request_in(failure->prediction, failure->needer, &failure->name);
    const struct shim_module *relative = shim_relative_among(arena, &request.needers, &failure->name);
    // Relatives come in one package.
    return relative ? release_of_copy(arena, &failure->name, relative->path) : "";
}

static const char *range_for(const struct order *order, const struct failure *failure,
                             enum shim_packager packager)
{
    struct shim_arena *arena = order->arena;
    const char *symbol = failure->missing ? failure->missing->symbols.items[0] : NULL;
    const char *range = shim_package_range(arena, &failure->name, symbol, packager, order->cuda_major);
    if (!*range || !failure->gets || shim_release_in_symbol(arena, symbol))
        return range;
    const char *above =
        failure->gets->verdict == SHIM_LACKS_NAMES
            ? range_above(arena, release_of_copy(arena, &failure->name, failure->gets->module.path))
            : NULL;
    const char *wanted =
        failure->gets->verdict == SHIM_OTHER_RELEASE ? release_of_relative(arena, failure) : "";
    return above ? above : *wanted ? shim_format(arena, "==%s.*", wanted) : range;
}

const char *package_words(const struct order *order, enum shim_packager packager)
{
    struct shim_arena *arena = order->arena;
    struct shim_strings names = {0};
    struct shim_strings words = {0};
    FOR_EACH (const struct failure, failure, *order->failures) {
        const char *package = shim_package_for(arena, &failure->name, packager, order->cuda_major);
        if (!package)
            return NULL;
        if (shim_push_new(arena, &names, package))
            shim_push(
                arena, &words,
                pasted(arena, shim_format(arena, "%s%s", package, range_for(order, failure, packager))));
    }
    return shim_join(arena, &words, " ");
}

bool needs_its_minor(const struct order *order)
{
    return order->cuda_minor != shim_release_numbered(order->cuda_major)->last_minor ||
           order->cuda_major < 11;
}

bool is_lost(const struct failure *failure)
{
    return !failure->gets || is_empty_stand_in_only(failure) || failure->gets->verdict == SHIM_DEFECTIVE;
}

// An installer empties the directory that it is given, so the name tells any two orders apart. The finder
// sorts by the version at its end.
const char *private_directory(const struct order *order, enum shim_packager packager)
{
    struct shim_arena *arena = order->arena;
    const char *home = shim_os_variable(arena, "HOME");
    const struct shim_strings *names = package_names(order, packager);
    if (!names || !home || !shim_os_is_absolute(home) || shim_is_dll(order->failures->items[0]->name.file))
        return NULL;
    const char *first = names->items[0];
    return pasted(arena, shim_format(arena, "%s/" SHIM_PRIVATE_INSTALLS "/%s-%.*s-%08x-%u.%u", home,
                                     packager == SHIM_WHEEL ? "wheels" : "conda", (int)strcspn(first, "="),
                                     first, (unsigned)shim_gnu_hash(package_words(order, packager)),
                                     order->cuda_major, order->cuda_minor));
}

const char *private_comment(struct shim_arena *arena, const char *kept)
{
    return commented(arena, shim_format(arena, "%s%s; then use cudashim run",
                                        kept ? "keeps your " : "no root", kept ? kept : ""));
}

static void offer(struct shim_arena *arena, struct shim_strings *commands, const char *command)
{
    if (command)
        shim_push(arena, commands, command);
}

struct shim_strings install_commands(const struct examination *examination, const struct failures *failures)
{
    struct shim_arena *arena = examination->arena;
    const struct failure *first = failures->items[0];
    // A wrong copy brings its own CUDA into the process, so the code that asks goes first.
    unsigned needed = 0;
    for (uint32_t own = first->needer ? first->needer->reading->cuda_majors : 0; own >>= 1;)
        needed++;
    needed = needed ? needed : majors_in(first->prediction).newest;
    needed = needed ? needed : cuda_major_needed(examination, NULL);
    struct order order = {arena, examination, failures, shim_release_for(&first->name, needed)->major,
                          shim_minor_for(&first->name, needed)};
    struct shim_strings commands = {0};
    if (comes_with_driver(&first->name)) {
        offer(arena, &commands, driver_library_command(examination, &first->name, needed));
        return commands;
    }
    const char *own = into_conda_environment(&order);
    offer(arena, &commands, own ? own : into_python_environment(&order));
    if (commands.count)
        return commands;
    bool is_dll = shim_is_dll(first->name.file);
    const char *private = is_dll ? NULL : from_modules(&order);
    private = private ? private : into_private_conda(&order);
    private = private ? private : into_private_wheels(&order);
    const char *system = into_system(&order);
    bool prefers_system = is_superuser() || is_dll;
    offer(arena, &commands, prefers_system ? system : private);
    offer(arena, &commands, prefers_system ? private : system);
    if (!commands.count)
        offer(arena, &commands,
              commented(arena, shim_format(arena,
                                           "get %s for CUDA %u.%u from NVIDIA, and name its directory in "
                                           "CUDASHIM_PATH",
                                           first->name.file, order.cuda_major, order.cuda_minor)));
    return commands;
}
