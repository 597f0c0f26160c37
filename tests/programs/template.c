/* Every object of a generated machine. It is compiled once for each role, and harness/generated/template.py
 * then writes a label, import names, names to open, dependencies and a run path into each copy.
 *
 * FUNCTIONS      a library's exports, as X(first) X(second)
 * OPENS_DRIVER   the library also opens the driver by name, as NVIDIA's runtime does
 * PYTHON_MODULE  an extension module called `native`
 * With none of them it is a program, which also loads the plug-in that the variable PLUG_IN names.
 */
#include "loaded.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int function(char *argument);

function import_0_with_room_for_the_longest_name, import_1_with_room_for_the_longest_name,
    import_2_with_room_for_the_longest_name, import_3_with_room_for_the_longest_name;

/* A stand-in may write a result through its first argument. */
static char scratch[64];

/* The loader passes over a 32-bit file, and mentions it only if it finds no other. */
static inline int found_nothing(const char *error)
{
    return strstr(error, "No such file") || strstr(error, "wrong ELF class");
}

/* In a child, because a file that is cut short kills whoever maps it. */
static inline void open_driver(void)
{
    (void)fflush(stdout);
    if (fork() == 0) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW);
        strcpy(scratch, "by-name");
        if (driver)
            printf("opened=%d\n", ((function *)dlsym(driver, "cuInit"))(scratch));
        else
            printf("opened=%s\n", found_nothing(dlerror()) ? "absent" : "damaged");
        (void)fflush(stdout);
        _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0)
        puts("opened=damaged");
}

/* Calls a function in the first of some libraries that loads, as code does that can do without. */
static void try_names(void)
{
    static char words[] = "a function, and the names to try for it, with room for three of the longest"
                          "                                        ";
    char *volatile called = words;
    if (!*called)
        return;
    (void)fflush(stdout);
    if (fork() == 0) {
        void *library = NULL;
        for (char *name = called; !library && *(name += strlen(name) + 1);)
            library = dlopen(name, RTLD_NOW);
        function *found = library ? (function *)dlsym(library, called) : NULL;
        strcpy(scratch, "tried");
        if (found)
            found(scratch);
        _exit(0);
    }
    wait(NULL);
}

static void call_imports(void)
{
    static char names[] = "names of the imports, with room for four of the longest"
                          "                                                       "
                          "                                                       ";
    function *const imports[] = {
        import_0_with_room_for_the_longest_name, import_1_with_room_for_the_longest_name,
        import_2_with_room_for_the_longest_name, import_3_with_room_for_the_longest_name};
    char *volatile name = names;
    for (size_t i = 0; *name; i++, name += strlen(name) + 1) {
        strcpy(scratch, "answered");
        printf("returned=%s %d\n", name, imports[i](scratch));
    }
    try_names();
}

#if defined(FUNCTIONS)
char label[] __attribute__((visibility("hidden"))) = "label of this copy, with room for a long one";

/* The caller passes the key to print under, or null if it is doctor's probe calling cuInit(0). */
static int answer(const char *key)
{
    Dl_info self;
    if (!key || !dladdr(label, &self))
        return 0;
    printf("%s=%s %s\n", key, label, self.dli_fname);
    if (strcmp(key, "tried") == 0)
        return fflush(stdout);
    call_imports();
#ifdef OPENS_DRIVER
    open_driver();
#endif
    (void)fflush(stdout);
    return 0;
}

#define X(name)                                                                                              \
    int name(char *key)                                                                                      \
    {                                                                                                        \
        return answer(key);                                                                                  \
    }
FUNCTIONS

#elif defined(PYTHON_MODULE)
/* From Python's stable ABI, so that the tests need no Python headers. */
struct module_definition {
    ssize_t references;
    void *head[4];
    const char *name;
    void *rest[7];
};

void *PyModuleDef_Init(struct module_definition *definition);

void *PyInit_native(void)
{
    static struct module_definition definition = {.references = 1, .name = "native"};
    call_imports();
    print_loaded();
    (void)fflush(stdout);
    return PyModuleDef_Init(&definition);
}

#else
int main(void)
{
    call_imports();
    const char *path = getenv("PLUG_IN");
    if (path) {
        void *plug_in = dlopen(path, RTLD_NOW);
        if (!plug_in) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        strcpy(scratch, "answered");
        ((function *)dlsym(plug_in, "plug_in_function"))(scratch);
    }
    print_loaded();
    open_driver();
    return 0;
}
#endif
