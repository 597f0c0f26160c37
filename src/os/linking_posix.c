#include "os/linking.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

void *shim_os_load(struct shim_arena *arena, const char *path, bool global, const char **error)
{
    void *library = dlopen(path, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (!library) {
        const char *reason = dlerror();
        *error = shim_copy(arena, reason ? reason : "the loader gave no reason");
    }
    return library;
}

// Reading a file is a cancellation point, and the function that the host called may not be one.
struct shim_thread_state shim_os_enter(void)
{
    int error_number = errno;
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    return (struct shim_thread_state){error_number, .mode = (unsigned long)cancellation};
}

void shim_os_leave(struct shim_thread_state state)
{
    int ours = 0;
    pthread_setcancelstate((int)state.mode, &ours);
    errno = state.error_number;
}
