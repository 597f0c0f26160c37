#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(predict);

static void expect_route(const struct process *process, const char *file, enum placement to_beat)
{
    const struct prediction *prediction = examined(process);
    cr_assert_str_eq(file_for(prediction, CUDART), file);
    cr_expect_eq(loaded_as(prediction, CUDART)->search->to_beat, to_beat, "%s", file);
}

Test(predict, each_step_of_the_loaders_order_beats_the_next)
{
    LIBRARY("system/" CUDART);
    LIBRARY("own/" CUDART);
    LIBRARY("path/" CUDART);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDART));
    expect_route(process, "system/" CUDART, PLACE_LAST);
    PROGRAM("app/main", .needs = CUDART, .runpath = "$ORIGIN/../own");
    expect_route(process, "own/" CUDART, PLACE_LAST);
    set_variable("LD_LIBRARY_PATH", "path");
    expect_route(process, "path/" CUDART, PLACE_FIRST);
    PROGRAM("app/main", .needs = CUDART, .rpath = "$ORIGIN/../own");
    expect_route(process, "own/" CUDART, PLACE_PRELOAD);
    set_variable("LD_PRELOAD", "system/" CUDART);
    expect_route(process, "system/" CUDART, PLACE_PRELOAD);
}

Test(predict, an_rpath_is_inherited_and_a_runpath_is_not)
{
    LIBRARY("own/" CUDART);
    LIBRARY("own/libmiddle.so", .needs = CUDART);
    LIBRARY("system/libtop.so", .needs = "libmiddle.so", .rpath = scratch_path("own"));
    struct process *process = process_of(PROGRAM("app/main", .needs = "libtop.so"));
    EXPECT_TEXT(file_for(examined(process), CUDART), "own/" CUDART);
    LIBRARY("system/libtop.so", .needs = "libmiddle.so", .runpath = scratch_path("own"));
    EXPECT_TEXT(file_for(examined(process), CUDART), "nothing");
}

Test(predict, the_first_to_ask_breadth_first_decides_for_all)
{
    LIBRARY("deep/" CUDART);
    LIBRARY("shallow/" CUDART);
    LIBRARY("system/libdeep.so", .needs = CUDART, .runpath = scratch_path("deep"));
    LIBRARY("system/libfirst.so", .needs = "libdeep.so");
    LIBRARY("system/libsecond.so", .needs = CUDART, .runpath = scratch_path("shallow"));
    struct prediction *prediction =
        examined(process_of(PROGRAM("app/main", .needs = "libfirst.so libsecond.so")));
    EXPECT_TEXT(file_for(prediction, CUDART), "shallow/" CUDART);
    cr_expect_eq(loaded_as(prediction, "libdeep.so")->dependencies.items[0], loaded_as(prediction, CUDART));
}

Test(predict, a_file_is_loaded_once_in_a_cycle_and_under_two_names)
{
    LIBRARY("system/liba.so", .needs = "libb.so");
    LIBRARY("system/libb.so", .needs = "liba.so libalias.so");
    write_link("system/libalias.so", "system/liba.so");
    struct prediction *prediction = examined(process_of(PROGRAM("app/main", .needs = "liba.so")));
    cr_expect_eq(prediction->object_count, 3);
    cr_expect_eq(loaded_as(prediction, "libalias.so"), loaded_as(prediction, "liba.so"));
    cr_expect(prediction->loads.items[0]->succeeds && !prediction->uses_cuda);
}

Test(predict, another_architecture_is_passed_over_and_damage_ends_the_search)
{
    LIBRARY("system/" CUDART);
    LIBRARY("path/" CUDART, .is_for_host = true);
    set_variable("LD_LIBRARY_PATH", "path");
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDART));
    EXPECT_TEXT(file_for(examined(process), CUDART), "system/" CUDART);
    LIBRARY("path/" CUDART, .is_cut_short = true);
    EXPECT_TEXT(file_for(examined(process), CUDART), "nothing");
    PROGRAM("path/" CUDART);
    EXPECT_TEXT(file_for(examined(process), CUDART), "nothing");
}

Test(predict, a_preload_that_is_missing_is_no_failure)
{
    set_variable("LD_PRELOAD", "gone/libtool.so");
    struct prediction *prediction = examined(process_of(PROGRAM("app/main")));
    cr_expect(prediction->loads.items[0]->succeeds);
    EXPECT_TEXT(failures_in(prediction), "");
}

Test(predict, a_failed_load_leaves_nothing_loaded)
{
    LIBRARY("own/" CUDART);
    struct process *process = process_of(PROGRAM("app/main"));
    add_plug_in(process, LIBRARY("own/plug.so", .needs = CUDART " libgone.so", .runpath = "$ORIGIN"));
    EXPECT_TEXT(file_for(examined(process), CUDART), "nothing");
    LIBRARY("own/libgone.so");
    EXPECT_TEXT(file_for(examined(process), CUDART), "own/" CUDART);
}

Test(predict, a_module_is_tried_again_once_another_has_brought_what_it_missed)
{
    LIBRARY("own/libhelper.so");
    struct process *process = process_of(PROGRAM("app/python"));
    add_module(process, LIBRARY("site/a.so", .needs = "libhelper.so"), "package");
    add_module(process, LIBRARY("site/b.so", .needs = "libhelper.so", .runpath = scratch_path("own")),
               "package");
    EXPECT_TEXT(failures_in(examined(process)), "");
}

Test(predict, a_guess_does_not_stay)
{
    REAL_DRIVER("system/" DRIVER);
    struct process *process = process_of(PROGRAM("app/main"));
    process->may_open_driver = true;
    struct prediction *prediction = examined(process);
    cr_assert_eq(prediction->loads.count, 2);
    cr_expect(prediction->loads.items[1]->succeeds && !prediction->uses_cuda);
    EXPECT_TEXT(file_for(prediction, DRIVER), "nothing");
}

Test(predict, a_link_wins_only_as_far_ahead_as_it_stands)
{
    const char *target = LIBRARY("linked/" CUDART);
    LIBRARY("path/" CUDART);
    set_variable("LD_LIBRARY_PATH", "path");
    struct process *by_path = process_of(PROGRAM("app/plain", .needs = CUDART));
    struct process *by_rpath =
        process_of(PROGRAM("app/bound", .needs = CUDART, .rpath = scratch_path("path")));
    for (enum placement placement = PLACE_LAST; placement <= PLACE_PRELOAD; placement++) {
        struct plan plan = {0};
        add_link(&plan, (struct link){CUDART, target, .placement = placement});
        EXPECT_TEXT(file_for(examined_with(by_path, (struct conditions){.plan = &plan}), CUDART),
                    placement >= PLACE_FIRST ? "linked/" CUDART : "path/" CUDART);
        EXPECT_TEXT(file_for(examined_with(by_rpath, (struct conditions){.plan = &plan}), CUDART),
                    placement == PLACE_PRELOAD ? "linked/" CUDART : "path/" CUDART);
    }
}

Test(predict, a_linked_library_loses_its_origin)
{
    struct plan plan = {0};
    LIBRARY("linked/libhelper.so");
    add_link(&plan, (struct link){CUDART, .target = LIBRARY("linked/" CUDART, .needs = "libhelper.so",
                                                            .runpath = "$ORIGIN")});
    struct prediction *prediction =
        examined_with(process_of(PROGRAM("app/main", .needs = CUDART)), (struct conditions){.plan = &plan});
    EXPECT_TEXT(file_for(prediction, "libhelper.so"), "nothing");
    EXPECT_TEXT(search_without_links(prediction, loaded_as(prediction, CUDART), "libhelper.so").file,
                scratch_path("linked/libhelper.so"));
}

Test(predict, a_companion_is_presumed_unless_it_is_nvidias)
{
    struct map companions = {0};
    map_add(arena, &companions, "libhelper.so", LIBRARY("site/libs/libhelper.so"));
    map_add(arena, &companions, CUDART, LIBRARY("site/libs/" CUDART));
    struct process *process = process_of(PROGRAM("app/python"));
    process->companions = &companions;
    add_module(process, LIBRARY("site/a.so", .needs = "libhelper.so " CUDART), "package");
    EXPECT_TEXT(failures_in(examined(process)), CUDART " missing");
}
