#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(solve_stand_ins);

Test(solve_stand_ins, one_serves_only_where_no_real_library_does)
{
    STAND_IN(CUSPARSE);
    process_of(PROGRAM("app/main", .needs = CUSPARSE));
    EXPECT_TEXT(links_in(solved()), "stand-ins/" CUSPARSE " last");
    LIBRARY(TOOLKIT CUSPARSE);
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUSPARSE " last");
}

Test(solve_stand_ins, a_failed_dlopen_gets_no_lazy_one)
{
    STAND_IN(CUSPARSE);
    STAND_IN(DRIVER);
    STAND_IN(NVTX);
    struct process *process = process_of(PROGRAM("app/main"));
    process->may_open_driver = true;
    add_plug_in(process, LIBRARY("app/sparse.so", .needs = CUSPARSE));
    add_plug_in(process, LIBRARY("app/traced.so", .needs = NVTX));
    EXPECT_TEXT(links_in(solved()), "stand-ins/" NVTX " last");
}

Test(solve_stand_ins, nor_does_an_import)
{
    STAND_IN(CUSPARSE);
    struct process *process = process_of(PROGRAM("app/python"));
    add_plug_in(process, LIBRARY("site/plug.so", .needs = CUSPARSE));
    add_module(process, LIBRARY("site/module.so", .needs = CUSPARSE), "package");
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve_stand_ins, a_file_without_the_mark_is_none)
{
    LIBRARY("stand-ins/" CUSPARSE);
    process_of(PROGRAM("app/main", .needs = CUSPARSE));
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve_stand_ins, where_one_is_in_place_the_absence_of_the_real_library_is_told_first)
{
    LIBRARY("system/" CUSPARSE, .is_stand_in = true);
    process_of(PROGRAM("app/main", .needs = CUSPARSE, .imports = "cusparseNew"));
    struct solution solution = solved();
    cr_assert_str_eq(problems_in(solution), CUSPARSE " a stand-in");
    cr_expect(is_empty_stand_in_only(solution.diagnoses.items[0]->failure));
}
