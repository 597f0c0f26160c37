#include "inputs/embedded_python.h"

#include "finder/dll_order.h"
#include "inputs/text_file.h"
#include "os/paths.h"

static const char *file_for(struct shim_arena *arena, const char *directory, const char *binary)
{
    return shim_entry_any_case(arena, directory,
                               shim_format(arena, "%.*s._pth", (int)(strrchr(binary, '.') - binary), binary));
}

static void read_line(struct shim_arena *arena, struct embedding *embedding, const char *line)
{
    struct shim_strings uncommented = lines_of(arena, shim_copy_part(arena, line, strcspn(line, "#")));
    if (!uncommented.count)
        return;
    line = uncommented.items[0];
    if (shim_starts_with(line, "import "))
        embedding->imports_site |= shim_equal(line, "import site");
    else
        shim_push(arena, &embedding->directories,
                  path_from(arena, shim_directory_of(arena, embedding->file),
                            shim_replace(arena, line, "\\", "/")));
}

const struct embedding *embedding_of(struct workload *workload, const char *interpreter)
{
    struct shim_arena *arena = workload->arena;
    if (!shim_ends_with(shim_lower_case(arena, interpreter), ".exe"))
        return NULL;
    const char *directory = shim_os_real_path(arena, shim_directory_of(arena, interpreter));
    struct embedding embedding = {0};
    struct shim_strings dlls = shim_os_list(arena, directory, "python3[0-9]*.dll");
    FOR_EACH (const char, dll, dlls)
        embedding.file = embedding.file ? embedding.file : file_for(arena, directory, dll);
    embedding.is_of_dll = embedding.file != NULL;
    if (!embedding.file && !(embedding.file = file_for(arena, directory, shim_base_name(interpreter))))
        return NULL;
    struct shim_strings lines;
    if (!read_lines(arena, embedding.file, &lines))
        refuse(workload, embedding.file, "it is unreadable, not UTF-8 text, or too large",
               "check its permissions, and save it as UTF-8");
    FOR_EACH (const char, line, lines)
        read_line(arena, &embedding, line);
    return KEEP(arena, struct embedding, &embedding);
}

bool marks_embedded_python(struct shim_arena *arena, const char *file)
{
    return shim_ends_with(file, "._pth") &&
           shim_entry_any_case(arena, shim_directory_of(arena, file), "python.exe");
}
