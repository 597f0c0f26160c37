#include "finder/loader_order.h"
#include "scratch.h"

static struct shim_module program = {.path = "/app/bin/main", .object.rpath = "$ORIGIN/../lib"};
static struct shim_module middle = {.path = "/mid/libm.so", .object.rpath = "/middle", .parent = &program};
static struct shim_module leaf = {
    .path = "/leaf/libl.so", .object.skips_default_directories = true, .parent = &middle};

static const char *order(const char *library_path)
{
    struct shim_machine machine = {.arena = arena, .cache = ""};
    struct shim_process process = {SHIM_LINUX_X86_64, .program = &program, .library_path = library_path};
    struct shim_places places = shim_loader_order(&machine, &process, &leaf, "libx.so");
    struct shim_strings directories = {0};
    FOR_EACH (const struct shim_place, place, places)
        shim_push(arena, &directories, place->directory);
    return shim_join(arena, &directories, " ");
}

Test(loader_order, rpaths_of_the_whole_chain_come_before_the_variable)
{
    cr_expect_str_eq(order("/env"), "/middle /app/bin/../lib /env");
}

Test(loader_order, a_runpath_comes_after_it_and_turns_rpaths_off)
{
    leaf.object.runpath = "${ORIGIN}/x:$ORIGINAL";
    cr_expect_str_eq(order("/env"), "/env /leaf/x $ORIGINAL");
}

Test(loader_order, a_runpath_is_not_inherited)
{
    middle.object = (struct shim_object){.runpath = "/middle"};
    cr_expect_str_eq(order(NULL), "/app/bin/../lib");
}

Test(loader_order, an_empty_element_is_the_current_directory)
{
    leaf.object.runpath = "/run";
    cr_expect_str_eq(order("/a;:$ORIGIN"), "/a . /app/bin /run");
}
