#include "scratch.h"

Test(text, versions_compare_as_numbers)
{
    static const char *const ascending[] = {"",
                                            "9.2",
                                            "12",
                                            "12.4",
                                            "12.4.127",
                                            "12.9",
                                            "12.10",
                                            "535.54",
                                            "535.104.5",
                                            "535.104.12",
                                            "99999999999999999999998",
                                            "99999999999999999999999"};
    for (size_t i = 1; i < COUNT(ascending); i++) {
        cr_expect_lt(shim_compare_versions(ascending[i - 1], ascending[i]), 0, "%s", ascending[i]);
        cr_expect_gt(shim_compare_versions(ascending[i], ascending[i - 1]), 0, "%s", ascending[i]);
    }
    cr_expect_eq(shim_compare_versions("575.57.08", "575.57.8"), 0);
}

Test(text, the_last_version_of_a_path)
{
    cr_expect_str_eq(shim_last_version(arena, "/sdk/23.11/cuda/12.3/targets/x86_64-linux/lib64"), "12.3");
    cr_expect_str_eq(shim_last_version(arena, "libcuda.so.575.57.08."), "575.57.08");
    cr_expect_str_eq(shim_last_version(arena, "/opt/cuda/lib64"), "");
}

Test(text, patterns)
{
    cr_expect(shim_match("cu[A-Z]*", "cuInit"));
    cr_expect_not(shim_match("cu[A-Z]*", "cudaMalloc"));
    cr_expect(shim_match("a|b*c", "bcbc"));
    cr_expect_not(shim_match("a|b*c", "a|"));
    cr_expect_not(shim_match("a|b*c", "bcb"));
    cr_expect(shim_match("|.", ""));
    cr_expect_not(shim_match(NULL, ""));
}

Test(text, splitting_keeps_empty_parts)
{
    struct shim_strings parts = shim_split(arena, ":a;;b:", ":;");
    cr_expect_str_eq(shim_join(arena, &parts, "|"), "|a||b|");
    cr_expect_eq(shim_split(arena, "", ":").count, 0);
}

Test(text, paths)
{
    cr_expect_str_eq(shim_path(arena, "/", "lib"), "/lib");
    cr_expect_str_eq(shim_directory_of(arena, "/lib"), "/");
    cr_expect_str_eq(shim_directory_of(arena, "lib"), ".");
    cr_expect_str_eq(shim_replace(arena, "%P/%P", "%P", "%P%"), "%P%/%P%");
}
