#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(solve);

Test(solve, a_healthy_program_gets_no_plan)
{
    LIBRARY("system/" CUBLAS);
    LIBRARY(TOOLKIT CUBLAS);
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    struct solution solution = solved();
    EXPECT_TEXT(links_in(solution), "");
    EXPECT_TEXT(problems_in(solution), "");
    cr_expect(solution.after.count == 1 && solution.after.items[0] == solution.before.items[0]);
}

Test(solve, a_link_stands_no_further_ahead_than_it_must)
{
    LIBRARY(TOOLKIT CUBLAS);
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " last");
    EXPECT_TEXT(problems_in(solved()), CUBLAS " missing (cured)");
    LIBRARY("wrong/" CUBLAS, .is_cut_short = true);
    set_variable("LD_LIBRARY_PATH", "wrong");
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " first");
    PROGRAM("app/main", .needs = CUBLAS, .rpath = scratch_path("wrong"));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " preloaded");
}

Test(solve, another_major_is_never_supplied)
{
    LIBRARY(TOOLKIT NEXT_CUDART);
    process_of(PROGRAM("app/main", .needs = CUDART));
    struct solution solution = solved();
    EXPECT_TEXT(links_in(solution), "");
    cr_assert_str_eq(problems_in(solution), CUDART " missing");
    cr_expect(solution.diagnoses.items[0]->obstacle && !solution.diagnoses.items[0]->starts);
}

Test(solve, what_a_linked_library_finds_at_home_is_linked_too_however_deep)
{
    enum {
        DEPTH = 40
    };
    LIBRARY(TOOLKIT CUBLAS, .needs = "lib1.so", .runpath = "$ORIGIN");
    for (int i = 1; i <= DEPTH; i++)
        LIBRARY(shim_format(arena, TOOLKIT "lib%d.so", i), .runpath = "$ORIGIN",
                .needs = i < DEPTH ? shim_format(arena, "lib%d.so", i + 1) : NULL);
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    struct solution solution = solved();
    cr_expect_eq(solution.plan.links.count, 1 + DEPTH);
    EXPECT_TEXT(failures_in(solution.after.items[0]), "");
    EXPECT_TEXT(problems_in(solution), CUBLAS " missing (cured)");
}

Test(solve, a_library_comes_with_its_family)
{
    LIBRARY(TOOLKIT CUDNN);
    LIBRARY(TOOLKIT CUDNN_OPS);
    process_of(PROGRAM("app/main", .needs = CUDNN));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUDNN " last; " TOOLKIT CUDNN_OPS " last");
    LIBRARY("path/" CUDNN_OPS, .text = "another release");
    set_variable("LD_LIBRARY_PATH", "path");
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUDNN " last; " TOOLKIT CUDNN_OPS " first");
}

Test(solve, the_nearest_copy_wins_unless_it_lacks_a_name)
{
    LIBRARY("app/" CUBLAS, .exports = "cublasOld");
    LIBRARY(TOOLKIT CUBLAS, .exports = "cublasOld cublasNew");
    process_of(PROGRAM("app/old", .needs = CUBLAS, .imports = "cublasOld"));
    EXPECT_TEXT(links_in(solved()), "app/" CUBLAS " last");
    process_of(PROGRAM("app/new", .needs = CUBLAS, .imports = "cublasNew"));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " last");
}

Test(solve, a_copy_that_lacks_a_name_is_better_than_none_and_is_no_cure)
{
    LIBRARY(TOOLKIT CUBLAS);
    process_of(PROGRAM("app/main", .needs = CUBLAS, .imports = "cublasNew"));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " last");
    EXPECT_TEXT(problems_in(solved()), CUBLAS " lacks names");
    LIBRARY("system/" CUBLAS);
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve, an_unlinked_symbol_gets_a_preload_only_if_one_version_can_be_meant)
{
    LIBRARY(TOOLKIT "libcutensor.so.1", .exports = "cutensorInit");
    process_of(PROGRAM("app/main", .imports = "cutensorInit"));
    EXPECT_TEXT(links_in(solved()), TOOLKIT "libcutensor.so.1 preloaded");
    LIBRARY(TOOLKIT "libcutensor.so.2", .exports = "cutensorInit");
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve, what_worked_wins_a_conflict)
{
    LIBRARY("old/" CUBLAS, .exports = "cublasOld");
    LIBRARY(TOOLKIT CUBLAS, .exports = "cublasOld cublasNew");
    set_variable("LD_LIBRARY_PATH", "old");
    process_of(PROGRAM("app/broken", .needs = CUBLAS, .imports = "cublasNew"));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " first");
    process_of(PROGRAM("app/working", .needs = CUBLAS, .imports = "cublasOld"));
    struct solution solution = solved();
    EXPECT_TEXT(links_in(solution), "");
    cr_assert_str_eq(problems_in(solution), CUBLAS " lacks names");
    EXPECT_TEXT(solution.diagnoses.items[0]->fits->module.path, scratch_path(TOOLKIT CUBLAS));
}

Test(solve, a_harmful_link_is_dropped_and_no_other_copy_is_chosen)
{
    LIBRARY("app/" CUBLAS);
    LIBRARY("own/" CUBLAS);
    process_of(PROGRAM("app/broken", .needs = CUBLAS));
    process_of(PROGRAM("other/working", .needs = CUBLAS, .runpath = scratch_path("own")));
    EXPECT_TEXT(links_in(solved()), "");
    EXPECT_TEXT(file_for(solved().followed.items[0], CUBLAS), "app/" CUBLAS);
}

Test(solve, a_other_process_gets_no_cure_and_no_report)
{
    LIBRARY(TOOLKIT CUBLAS);
    process_of(PROGRAM("app/main", .needs = CUBLAS))->is_other_process = true;
    EXPECT_TEXT(links_in(solved()), "");
    EXPECT_TEXT(problems_in(solved()), "");
}

Test(solve, the_needs_of_a_replaced_copy_are_not_supplied)
{
    LIBRARY("system/" CUBLAS, .soname = "libcublas.so.28", .needs = NCCL);
    LIBRARY(TOOLKIT CUBLAS);
    LIBRARY(TOOLKIT NCCL);
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " last");
    EXPECT_TEXT(problems_in(solved()), CUBLAS " of another major (cured)");
}

Test(solve, only_cudashim_path_moves_a_program_off_a_copy_that_works)
{
    LIBRARY("system/" CUBLAS);
    LIBRARY("asked/" CUBLAS);
    set_variable("CUDASHIM_PATH", "asked");
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    EXPECT_TEXT(links_in(solved()), "asked/" CUBLAS " last");
    EXPECT_TEXT(problems_in(solved()), "");
    struct engine *engine = new_engine();
    engine->machine.skips_own_path = true;
    EXPECT_TEXT(links_in(*solve_groups(engine).items[0]), "");
}

Test(solve, a_name_that_may_never_be_opened_is_cured_and_minor)
{
    LIBRARY(TOOLKIT CUBLAS);
    add_opened_name(arena, process_of(PROGRAM("app/main")), (struct opened_name){.name = CUBLAS});
    EXPECT_TEXT(problems_in(solved()), CUBLAS " missing (cured) (minor)");
}

Test(solve, past_a_limit_there_is_no_plan)
{
    LIBRARY(TOOLKIT CUBLAS);
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    struct engine *engine = new_engine();
    engine->past_limit = true;
    struct solution solution = *solve_groups(engine).items[0];
    EXPECT_TEXT(links_in(solution), "");
    cr_expect(solution.before.count == 1 && solution.after.count == 1);
}

Test(solve, only_the_harmful_link_is_given_up)
{
    LIBRARY("old/" CUBLAS);
    LIBRARY(TOOLKIT CUBLAS, .exports = "cublasNew");
    LIBRARY(TOOLKIT CUDNN);
    set_variable("LD_LIBRARY_PATH", "old");
    process_of(PROGRAM("app/new", .needs = CUBLAS, .imports = "cublasNew"));
    process_of(PROGRAM("app/neural", .needs = CUDNN));
    process_of(PROGRAM("app/working", .needs = CUBLAS));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUDNN " last");
}

Test(solve, a_replaced_copy_has_no_say_in_what_its_successor_gets)
{
    LIBRARY("wrong/" CUBLAS, .soname = "libcublas.so.28", .needs = NCCL);
    LIBRARY("wrong/" NCCL);
    LIBRARY(TOOLKIT CUBLAS, .needs = NCCL);
    LIBRARY(TOOLKIT NCCL);
    process_of(PROGRAM("app/main", .needs = CUBLAS, .runpath = scratch_path("wrong")));
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUBLAS " last; " TOOLKIT NCCL " last");
}

Test(solve, an_opened_name_gets_the_copy_nearest_to_its_opener)
{
    LIBRARY("app/" CUBLAS);
    LIBRARY("site/" CUBLAS);
    const char *opener = LIBRARY("site/a.so");
    struct process *process = process_of(PROGRAM("app/python"));
    add_module(process, opener, "package");
    add_opened_name(arena, process, (struct opened_name){CUBLAS, .opener = opener});
    EXPECT_TEXT(links_in(solved()), "site/" CUBLAS " last");
}

Test(solve, a_spare_serves_only_where_the_finder_has_nothing)
{
    struct overlay overlay = {0};
    add_spare(arena, &overlay, CUBLAS, LIBRARY("spares/" CUBLAS));
    process_of(PROGRAM("app/main", .needs = CUBLAS));
    const struct processes *processes = &workload.groups.items[0]->processes;
    EXPECT_TEXT(links_in(solve(new_engine(), processes, CURE_BY_LINKS, &overlay)), "spares/" CUBLAS " last");
    LIBRARY(TOOLKIT CUBLAS);
    EXPECT_TEXT(links_in(solve(new_engine(), processes, CURE_BY_LINKS, &overlay)), TOOLKIT CUBLAS " last");
}

Test(solve, the_drivers_link_name_does_not_move_a_program_that_worked)
{
    REAL_DRIVER("system/" DRIVER);
    REAL_DRIVER("own/libcuda.so", .soname = DRIVER);
    process_of(PROGRAM("app/opener"))->may_open_driver = true;
    struct process *working =
        process_of(PROGRAM("app/working", .needs = "libcuda.so", .runpath = scratch_path("own")));
    struct solution solution = solved();
    EXPECT_TEXT(file_for(solution.before.items[1], "libcuda.so"), "own/libcuda.so");
    EXPECT_TEXT(file_for(examined_with(working, (struct conditions){.plan = &solution.plan}), "libcuda.so"),
                "own/libcuda.so");
}
