#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(solve_stand_ins);

Test(solve_stand_ins, one_serves_only_where_no_real_library_does)
{
    STAND_IN(CUSPARSE);
    launch_of(PROGRAM("app/main", .needs = CUSPARSE));
    EXPECT_TEXT(links_in(solved()), "stand-ins/" CUSPARSE " last");
    LIBRARY(TOOLKIT CUSPARSE);
    EXPECT_TEXT(links_in(solved()), TOOLKIT CUSPARSE " last");
}

Test(solve_stand_ins, a_failed_dlopen_gets_no_lazy_one)
{
    STAND_IN(CUSPARSE);
    STAND_IN(DRIVER);
    STAND_IN(NVTX);
    struct launch *launch = launch_of(PROGRAM("app/main"));
    launch->may_open_driver = true;
    add_plug_in(launch, LIBRARY("app/sparse.so", .needs = CUSPARSE));
    add_plug_in(launch, LIBRARY("app/traced.so", .needs = NVTX));
    EXPECT_TEXT(links_in(solved()), "stand-ins/" NVTX " last");
}

Test(solve_stand_ins, nor_does_an_import)
{
    STAND_IN(CUSPARSE);
    struct launch *launch = launch_of(PROGRAM("app/python"));
    add_plug_in(launch, LIBRARY("site/plug.so", .needs = CUSPARSE));
    add_module(launch, LIBRARY("site/module.so", .needs = CUSPARSE), "package");
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve_stand_ins, a_file_without_the_mark_is_none)
{
    LIBRARY("stand-ins/" CUSPARSE);
    launch_of(PROGRAM("app/main", .needs = CUSPARSE));
    EXPECT_TEXT(links_in(solved()), "");
}

Test(solve_stand_ins, where_one_is_in_place_the_absence_of_the_real_library_is_told_first)
{
    LIBRARY("system/" CUSPARSE, .is_stand_in = true);
    launch_of(PROGRAM("app/main", .needs = CUSPARSE, .imports = "cusparseNew"));
    struct solution solution = solved();
    cr_assert_str_eq(problems_in(solution), CUSPARSE " a stand-in");
    cr_expect(is_hollow(solution.problems.items[0]->fault));
}
