#include "engine/verify.h"
#include "paper_machine.h"

ENGINE_SUITE(verify);

static struct plan plan;

static const struct search *harm_to(const struct process *process, struct conditions change)
{
    struct engine *engine = new_engine();
    struct prediction *before = examine(engine, process, (struct conditions){0});
    return find_harm(before, examine(engine, process, change));
}

// The name whose search goes wrong under the plan, or "none".
static const char *harmed_name(const struct process *process)
{
    const struct search *harm = harm_to(process, (struct conditions){.plan = &plan});
    return harm ? harm->name : "none";
}

static void link_to(const char *target, enum placement placement)
{
    add_link(&plan, (struct link){shim_base_name(target), target, .placement = placement});
}

Test(verify, another_copy_is_harm_at_any_depth)
{
    LIBRARY("system/" CUBLAS);
    LIBRARY("system/libmiddle.so", .needs = CUBLAS);
    link_to(LIBRARY("other/" CUBLAS), PLACE_LAST);
    const struct search *harm =
        harm_to(process_of(PROGRAM("app/main", .needs = "libmiddle.so")), (struct conditions){.plan = &plan});
    cr_expect_eq(link_behind(harm), plan.links.items[0]);
}

Test(verify, the_same_file_by_another_way_is_no_harm)
{
    LIBRARY("system/" CUBLAS);
    link_to(write_link("other/" CUBLAS, "system/" CUBLAS), PLACE_FIRST);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = CUBLAS))), "none");
}

Test(verify, replacing_a_wrong_copy_is_no_harm)
{
    LIBRARY("system/" CUBLAS, .text = "stub version of");
    link_to(LIBRARY("other/" CUBLAS), PLACE_LAST);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = CUBLAS))), "none");
}

Test(verify, what_the_user_asked_for_is_no_harm)
{
    LIBRARY("system/" CUBLAS);
    add_link(&plan, (struct link){CUBLAS, LIBRARY("other/" CUBLAS), .is_asked_for = true});
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = CUBLAS))), "none");
}

Test(verify, a_neighbour_lost_with_the_origin_is_blamed_on_the_link)
{
    LIBRARY("own/libhelper.so");
    link_to(LIBRARY("own/" CUBLAS, .needs = "libhelper.so", .runpath = "$ORIGIN"), PLACE_LAST);
    struct process *process =
        process_of(PROGRAM("app/main", .needs = CUBLAS, .runpath = scratch_path("own")));
    cr_assert_str_eq(harmed_name(process), "libhelper.so");
    cr_expect_eq(link_behind(harm_to(process, (struct conditions){.plan = &plan})), plan.links.items[0]);
}

Test(verify, a_program_that_missed_one_of_nvidias_libraries_has_nothing_to_lose)
{
    LIBRARY("system/" CUBLAS);
    link_to(LIBRARY("other/" CUBLAS), PLACE_LAST);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/dead", .needs = CUBLAS " " CUDNN))), "none");
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/unsure", .needs = CUBLAS " libgone.so"))), CUBLAS);
}

Test(verify, plug_ins_and_opened_names_are_protected_unless_no_code_names_them)
{
    LIBRARY("system/" CUBLAS);
    link_to(LIBRARY("other/" CUBLAS), PLACE_LAST);
    const char *program = PROGRAM("app/main");
    struct process *host = process_of(program);
    struct process *opener = process_of(program);
    struct process *owner = process_of(program);
    add_plug_in(host, LIBRARY("app/plug.so", .needs = CUBLAS));
    add_opened_name(arena, opener, (struct opened_name){.name = CUBLAS});
    add_opened_name(arena, owner, (struct opened_name){CUBLAS, .necessity = NECESSITY_GUESSED});
    EXPECT_TEXT(harmed_name(host), CUBLAS);
    EXPECT_TEXT(harmed_name(opener), CUBLAS);
    EXPECT_TEXT(harmed_name(owner), "none");
}

Test(verify, handing_over_another_major_is_harm_even_to_a_broken_program)
{
    link_to(LIBRARY("other/" CUSPARSE, .needs = NEXT_CUDART), PLACE_LAST);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = CUDART " " CUSPARSE))), CUSPARSE);
}

Test(verify, a_preload_must_not_bring_another_major_into_a_working_process)
{
    LIBRARY("system/" CUBLAS);
    link_to(LIBRARY("other/" NEXT_CUDART), PLACE_PRELOAD);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/older", .needs = CUBLAS))), NEXT_CUDART);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/plain"))), "none");
}

Test(verify, a_preload_must_not_take_the_calls_of_a_copy_with_another_name)
{
    LIBRARY("system/libcublas-0123abcd.so.27");
    link_to(LIBRARY("other/" CUBLAS), PLACE_PRELOAD);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = "libcublas-0123abcd.so.27"))), CUBLAS);
}

Test(verify, a_preload_that_cannot_load_is_harm)
{
    link_to(LIBRARY("other/" CUBLAS, .needs = "libgone.so"), PLACE_PRELOAD);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main"))), "libgone.so");
}

Test(verify, the_drivers_stand_in_may_take_its_place_if_it_finds_the_same_one)
{
    struct overlay overlay = {0};
    overlay_file(arena, &overlay, scratch_path("app/" DRIVER), STAND_IN(DRIVER));
    REAL_DRIVER("system/" DRIVER);
    struct process *process = process_of(PROGRAM("app/main", .needs = DRIVER, .runpath = "$ORIGIN"));
    cr_expect_null(harm_to(process, (struct conditions){.overlay = &overlay}));
    REAL_DRIVER("app/" DRIVER);
    REAL_DRIVER("asked/" DRIVER);
    set_variable("CUDASHIM_PATH", "asked");
    cr_expect_not_null(harm_to(process, (struct conditions){.overlay = &overlay}));
}

Test(verify, a_link_never_puts_the_drivers_stand_in_before_the_driver)
{
    REAL_DRIVER("system/" DRIVER);
    link_to(STAND_IN(DRIVER), PLACE_LAST);
    EXPECT_TEXT(harmed_name(process_of(PROGRAM("app/main", .needs = DRIVER))), DRIVER);
}
