// Finds the files that CMake generated, with a bound on the work.
#include "inputs/cmake_build.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "inputs/text_file.h"

enum {
    MOST_ENTRIES = 100000,
    MOST_BYTES = 2 * LARGEST_TEXT_FILE
};

// All that a cache alone tells of the links.
static const char *const link_settings[] = {"CUDA_LIBRARIES", "CMAKE_EXE_LINKER_FLAGS",
                                            "CMAKE_SHARED_LINKER_FLAGS", "CMAKE_C_STANDARD_LIBRARIES",
                                            "CMAKE_CXX_STANDARD_LIBRARIES"};

struct rules_reading {
    struct build *build;
    uint64_t bytes;
    size_t entries;
};

static void leave_out(struct rules_reading *reading, const char *path)
{
    if (!reading->build->first_left_out)
        reading->build->first_left_out = path;
}

static struct shim_strings lines_in(struct rules_reading *reading, const char *path)
{
    struct shim_arena *arena = reading->build->arena;
    struct shim_strings lines = {0};
    struct shim_file_info info = shim_os_stat(arena, path);
    if (info.kind == SHIM_FILE_ABSENT)
        return lines;
    reading->bytes += info.size;
    if (reading->bytes > MOST_BYTES || !read_lines(arena, path, &lines))
        leave_out(reading, path);
    return lines;
}

static void read_target_directory(struct rules_reading *reading, const char *directory)
{
    struct shim_arena *arena = reading->build->arena;
    struct build_rules *rules = &reading->build->rules;
    struct shim_strings command = {0};
    struct shim_strings names = shim_os_list(arena, directory, "link.txt|link[Ll]ibs.rsp|flags.make");
    FOR_EACH (const char, name, names) {
        struct shim_strings lines = lines_in(reading, shim_path(arena, directory, name));
        if (!shim_equal(name, "flags.make"))
            shim_push_all(arena, &command, &lines);
        else
            FOR_EACH (const char, line, lines)
                if (shim_starts_with(line, "CUDA_FLAGS"))
                    add_architectures_in_flags(&rules->architectures, line);
    }
    if (command.count)
        parse_link_command(rules, shim_path(arena, directory, "link.txt"), &command);
}

// A link may lead in a circle, and a folder with a cache of its own is another build.
static bool belongs_to_build(struct shim_arena *arena, const char *path)
{
    return *shim_base_name(path) != '.' && shim_os_stat(arena, path).kind == SHIM_FILE_DIRECTORY &&
           shim_equal(shim_os_real_path(arena, path), path) &&
           !shim_exists(arena, shim_path(arena, path, "CMakeCache.txt"));
}

static void read_tree(struct rules_reading *reading)
{
    struct shim_arena *arena = reading->build->arena;
    struct shim_strings directories = {0};
    shim_push(arena, &directories, reading->build->folder);
    FOR_EACH (const char, directory, directories) {
        bool holds_targets = shim_equal(shim_base_name(directory), "CMakeFiles");
        struct shim_strings names = shim_os_list(arena, directory, holds_targets ? "*.dir" : "*");
        if ((reading->entries += names.count) > MOST_ENTRIES) {
            leave_out(reading, directory);
            return;
        }
        FOR_EACH (const char, name, names) {
            const char *path = shim_path(arena, directory, name);
            if (holds_targets) {
                read_target_directory(reading, path);
            } else if (shim_ends_with(name, ".vcxproj")) {
                struct shim_strings lines = lines_in(reading, path);
                parse_vcxproj(&reading->build->rules, path, &lines);
            } else if (belongs_to_build(arena, path)) {
                shim_push(arena, &directories, path);
            }
        }
    }
}

void read_build_rules(struct build *build)
{
    struct shim_arena *arena = build->arena;
    struct rules_reading reading = {.build = build};
    build->rules = (struct build_rules){.arena = arena};
    struct shim_strings files = shim_expand(arena, build->folder, "CMakeFiles/impl-*.ninja", "");
    const char *ninja = shim_path(arena, build->folder, "build.ninja");
    if (shim_exists(arena, ninja))
        shim_push(arena, &files, ninja);
    FOR_EACH (const char, file, files) {
        struct shim_strings lines = lines_in(&reading, file);
        parse_ninja(&build->rules, file, &lines);
    }
    if (!files.count)
        read_tree(&reading);
    build->has_rules = files.count || build->rules.links.count ||
                       shim_os_list(arena, build->folder, "Makefile|*.sln|*.slnx").count;
    for (size_t i = 0; !build->has_rules && i < COUNT(link_settings); i++)
        parse_link_setting(&build->rules, build->cache_file, link_settings[i],
                           cached(&build->cache, link_settings[i]));
}
