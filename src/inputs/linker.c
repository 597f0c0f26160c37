#include "inputs/linker.h"

#include "base/text.h"
#include "os/os.h"

const char *linked_from(struct shim_arena *arena, const char *directory, const char *name)
{
    struct shim_object object;
    const char *shared = shim_format(arena, "%s/lib%s.so", directory, name);
    enum shim_defect defect = shim_object_read(arena, shared, NULL, &object);
    // A file of unknown format may be a linker script.
    if (defect == SHIM_UNKNOWN_FORMAT || (!defect && object.platform != SHIM_FOREIGN))
        return shared;
    const char *archive = shim_format(arena, "%s/lib%s.a", directory, name);
    return shim_exists(arena, archive) ? archive : NULL;
}

const char *linked_from_system(struct shim_machine *machine, const char *name)
{
    struct shim_strings directories = {0};
    shim_push_all(machine->arena, &directories, shim_default_directories(machine, SHIM_HOST_PLATFORM));
    shim_push(machine->arena, &directories, "/usr/local/lib");
    shim_push(machine->arena, &directories, "/usr/lib64");
    FOR_EACH (const char, directory, directories) {
        const char *file = linked_from(machine->arena, directory, name);
        if (file)
            return file;
    }
    return NULL;
}
