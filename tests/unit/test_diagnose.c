#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(diagnose);

Test(diagnose, every_missing_dependency_is_a_failure_of_its_needer)
{
    LIBRARY("system/libmiddle.so", .needs = CUDART);
    struct prediction *prediction =
        examined(process_of(PROGRAM("app/main", .needs = "libgone.so libmiddle.so")));
    cr_assert_str_eq(failures_in(prediction), "libgone.so missing; " CUDART " missing");
    cr_expect_eq(prediction->failures.items[0]->needer, prediction->program);
    cr_expect_eq(prediction->failures.items[1]->needer, loaded_as(prediction, "libmiddle.so"));
}

Test(diagnose, a_copy_that_loads_may_still_be_wrong)
{
    REAL_DRIVER("system/" DRIVER);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDART));
    LIBRARY("system/" CUDART);
    EXPECT_TEXT(failures_in(examined(process)), "");
    LIBRARY("system/" CUDART, .soname = NEXT_CUDART);
    EXPECT_TEXT(failures_in(examined(process)), CUDART " of another major");
    LIBRARY("system/" CUDART, .soname = CUBLAS);
    EXPECT_TEXT(failures_in(examined(process)), CUDART " another library");
    LIBRARY("system/" CUDART, .text = "the stub version of this library");
    EXPECT_TEXT(failures_in(examined(process)), CUDART " a stub");
    cr_expect(loaded_as(examined(process), CUDART)->is_wrong);
}

Test(diagnose, a_name_that_spans_majors_is_judged_by_who_asks)
{
    REAL_DRIVER("system/" DRIVER);
    LIBRARY("system/" CUDART);
    LIBRARY("system/" NEXT_CUDART);
    LIBRARY("system/" CUSPARSE, .needs = CUDART);
    struct process *same = process_of(PROGRAM("app/same", .needs = CUDART " " CUSPARSE));
    struct process *next = process_of(PROGRAM("app/next", .needs = NEXT_CUDART " " CUSPARSE));
    struct engine *engine = new_engine();
    EXPECT_TEXT(failures_in(examine(engine, same, (struct conditions){0})), "");
    EXPECT_TEXT(failures_in(examine(engine, next, (struct conditions){0})), CUSPARSE " of another major");
}

Test(diagnose, having_no_driver_is_optional_unless_it_is_a_dependency)
{
    LIBRARY("system/" CUDART);
    struct prediction *by_name = examined(process_of(PROGRAM("app/by-name", .needs = CUDART)));
    EXPECT_TEXT(failures_in(by_name), DRIVER " missing (excusable)");
    cr_expect_null(first_serious_failure(by_name));
    EXPECT_TEXT(failures_in(examined(process_of(PROGRAM("app/linked", .needs = DRIVER)))), DRIVER " missing");
}

Test(diagnose, a_plug_in_is_excused_only_for_the_driver_and_for_its_own_damage)
{
    struct process *process = process_of(PROGRAM("app/main"));
    add_plug_in(process, LIBRARY("app/plug.so", .needs = DRIVER " " CUBLAS " libgone.so"));
    add_plug_in(process, LIBRARY("app/leftover.so", .is_cut_short = true));
    EXPECT_TEXT(failures_in(examined(process)),
                DRIVER " missing (excusable); " CUBLAS
                       " missing; libgone.so missing; app/leftover.so missing (excusable)");
}

Test(diagnose, in_an_environment_other_failures_count_only_beside_cuda_or_in_a_dead_package)
{
    struct process *process = process_of(PROGRAM("app/python"));
    process->is_one_of_many = true;
    process->package = "package";
    add_module(process, LIBRARY("site/broken.so", .needs = "libgone.so"), "package");
    EXPECT_TEXT(failures_in(examined(process)), "libgone.so missing");
    add_module(process, LIBRARY("site/sound.so"), "package");
    EXPECT_TEXT(failures_in(examined(process)), "libgone.so missing (excusable)");
    LIBRARY("system/" CUBLAS);
    LIBRARY("site/sound.so", .needs = CUBLAS);
    EXPECT_TEXT(failures_in(examined(process)), "libgone.so missing");
}

Test(diagnose, a_module_that_loads_only_after_its_sibling_is_noted)
{
    LIBRARY("own/" CUBLAS);
    struct process *process = process_of(PROGRAM("app/python"));
    add_module(process, LIBRARY("site/a.so", .needs = CUBLAS, .runpath = scratch_path("own")), "package");
    add_module(process, LIBRARY("site/b.so", .needs = CUBLAS), "package");
    EXPECT_TEXT(failures_in(examined(process)), CUBLAS " missing (excusable)");
}

Test(diagnose, a_stand_in_is_hollow_until_a_real_library_is_behind_it)
{
    LIBRARY("system/" CUSPARSE, .is_stand_in = true);
    LIBRARY("system/" NVTX, .is_stand_in = true);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUSPARSE " " NVTX));
    struct prediction *prediction = examined(process);
    cr_assert_str_eq(failures_in(prediction), CUSPARSE " a stand-in");
    cr_expect(is_empty_stand_in_only(prediction->failures.items[0]));
    LIBRARY(TOOLKIT CUSPARSE);
    EXPECT_TEXT(failures_in(examined(process)), "");
}

Test(diagnose, a_lacking_symbol_stops_the_start_only_if_it_is_bound_at_once)
{
    LIBRARY("system/" CUBLAS, .exports = "cublasOld");
    struct prediction *lazy =
        examined(process_of(PROGRAM("app/lazy", .needs = CUBLAS, .imports = "cublasOld cublasNew")));
    struct prediction *eager = examined(
        process_of(PROGRAM("app/eager", .needs = CUBLAS, .imports = "cublasNew", .binds_now = true)));
    cr_assert_str_eq(failures_in(lazy), CUBLAS " lacks names");
    EXPECT_TEXT(lazy->failures.items[0]->gets->reason, "lacks cublasNew");
    cr_expect(lazy->loads.items[0]->succeeds && !eager->loads.items[0]->succeeds);
}

Test(diagnose, a_symbol_may_come_from_any_library_in_scope)
{
    LIBRARY("system/" CUBLAS);
    LIBRARY("system/libextras.so", .exports = "cublasNew");
    EXPECT_TEXT(failures_in(examined(process_of(
                    PROGRAM("app/main", .needs = CUBLAS " libextras.so", .imports = "cublasNew")))),
                "");
}

Test(diagnose, a_newer_function_of_the_driver_may_go_uncalled)
{
    REAL_DRIVER("system/" DRIVER);
    EXPECT_TEXT(failures_in(examined(process_of(PROGRAM("app/lazy", .needs = DRIVER, .imports = "cuNew")))),
                "");
    EXPECT_TEXT(failures_in(examined(process_of(
                    PROGRAM("app/eager", .needs = DRIVER, .imports = "cuNew", .binds_now = true)))),
                DRIVER " lacks names");
}

Test(diagnose, an_unlinked_symbol_is_blamed_only_when_all_else_is_known)
{
    EXPECT_TEXT(failures_in(examined(process_of(PROGRAM("app/whole", .imports = "ncclSend")))),
                NCCL " not linked");
    EXPECT_TEXT(
        failures_in(examined(process_of(PROGRAM("app/part", .needs = "libgone.so", .imports = "ncclSend")))),
        "libgone.so missing");
    struct process *hostless = process_of(NULL);
    add_module(hostless, LIBRARY("app/module.so", .imports = "ncclSend"), NULL);
    EXPECT_TEXT(failures_in(examined(hostless)), NCCL " not linked (excusable)");
}

Test(diagnose, a_part_that_the_library_names_must_be_there)
{
    LIBRARY("system/" CUDNN, .text = CUDNN_OPS);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDNN));
    EXPECT_TEXT(failures_in(examined(process)), CUDNN_OPS " missing");
    LIBRARY("system/" CUDNN_OPS);
    EXPECT_TEXT(failures_in(examined(process)), "");
}

Test(diagnose, a_part_must_come_from_the_same_installation)
{
    LIBRARY("system/" CUDNN);
    LIBRARY("system/" CUDNN_OPS);
    set_variable("LD_LIBRARY_PATH", "path");
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDNN));
    LIBRARY("path/" CUDNN_OPS);
    EXPECT_TEXT(failures_in(examined(process)), "");
    LIBRARY("path/" CUDNN_OPS, .text = "another release");
    EXPECT_TEXT(failures_in(examined(process)), CUDNN_OPS " of another release");
}

Test(diagnose, majors_are_counted_without_plug_ins)
{
    LIBRARY("system/libnext.so", .needs = NEXT_CUDART);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUDART " libnext.so"));
    add_plug_in(process, LIBRARY("app/plug.so", .needs = "libcudart.so.29"));
    struct prediction *prediction = examined(process);
    struct majors majors = majors_in(prediction);
    cr_expect(majors.count == 2 && majors.newest == 28);
    cr_expect_eq(majors.needers[27], prediction->program);
}

Test(diagnose, a_stand_in_that_lacks_a_name_is_worse_than_hollow)
{
    LIBRARY("system/" NVTX, .is_stand_in = true);
    struct prediction *prediction =
        examined(process_of(PROGRAM("app/main", .needs = NVTX, .imports = "nvtxNew")));
    cr_assert_str_eq(failures_in(prediction), NVTX " a stand-in");
    cr_expect_not(is_empty_stand_in_only(prediction->failures.items[0]));
}

Test(diagnose, an_unlinked_symbol_that_another_module_defines_is_optional)
{
    struct process *process = process_of(PROGRAM("app/python"));
    add_module(process, LIBRARY("site/a.so", .exports = "ncclSend"), "package");
    add_module(process, LIBRARY("site/b.so", .imports = "ncclSend"), "package");
    EXPECT_TEXT(failures_in(examined(process)), NCCL " not linked (excusable)");
    LIBRARY("site/a.so");
    EXPECT_TEXT(failures_in(examined(process)), NCCL " not linked");
}
