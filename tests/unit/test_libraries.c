#include "finder/libraries.h"
#include "scratch.h"

static struct shim_name parsed(const char *file)
{
    struct shim_name name;
    cr_assert(shim_name_parse(arena, file, &name), "%s", file);
    return name;
}

static bool agree(const char *wanted, const char *offered)
{
    struct shim_name names[] = {parsed(wanted), parsed(offered)};
    return shim_versions_agree(&names[0], &names[1]);
}

Test(libraries, names_come_apart)
{
    struct shim_name name = parsed("libcudart-1a2b3c4d.so.11.0");
    cr_expect_str_eq(name.stem, "cudart");
    cr_expect_str_eq(name.version, "11.0");
    cr_expect(name.hashed);
    cr_expect_str_eq(parsed("libnvrtc-builtins.so.12.4").stem, "nvrtc-builtins");
    cr_expect_str_eq(parsed("libnvToolsExt-847d78f2-0123abcd.so.1").stem, "nvToolsExt");
    cr_expect_str_eq(parsed("libcuda.so").version, "");
}

Test(libraries, other_names_are_not_nvidias)
{
    static const char *const others[] = {"libcurl.so.4",   "libcuda.so.1.bak",  "libcuda.so.", "libcuda.a",
                                         "libcuda-x.so.1", "/lib/libcuda.so.1", "libcu",       ""};
    struct shim_name name;
    for (size_t i = 0; i < COUNT(others); i++)
        cr_expect_not(shim_name_parse(arena, others[i], &name), "%s", others[i]);
}

Test(libraries, versions_agree_by_whole_numbers)
{
    cr_expect(agree("libcusparse.so.12", "libcusparse.so.12.3.1.170"));
    cr_expect(agree("libcudart-1a2b3c4d.so.11.8.89", "libcudart.so.11.0"));
    cr_expect_not(agree("libcusparse.so.1", "libcusparse.so.12"));
    cr_expect_not(agree("libcusparse-1a2b3c4d.so.11", "libcusparse.so.12"));
    cr_expect_not(agree("libnvrtc-builtins.so.12.1", "libnvrtc-builtins.so.12.4"));
}

Test(libraries, a_short_name_means_each_version)
{
    struct shim_strings files = shim_file_names_for(arena, SHIM_LINUX_X86_64, "nvJitLink");
    cr_expect_str_eq(shim_join(arena, &files, " "), "libnvJitLink.so.13 libnvJitLink.so.12");
    files = shim_file_names_for(arena, SHIM_LINUX_X86_64, "libcuda.so");
    cr_expect_str_eq(shim_join(arena, &files, " "), "libcuda.so.1");
    cr_expect_eq(shim_file_names_for(arena, SHIM_LINUX_X86_64, "ssl").count, 0);
}

Test(libraries, a_symbol_has_one_owner)
{
    static const char *const owners[][2] = {
        {"cuInit", "cuda"},
        {"cuFileRead", "cufile"},
        {"cudaMalloc", "cudart"},
        {"cublasLtCreate", "cublasLt"},
        {"cublasCreate_v2", "cublas"},
        {"__nvJitLinkCreate_12_4", "nvJitLink"},
        {"nvtxRangePop", "nvToolsExt"},
        {"__cudaRegisterVar", "cudart"},
    };
    for (size_t i = 0; i < COUNT(owners); i++)
        cr_expect_str_eq(shim_symbol_owner(owners[i][0])->name, owners[i][1]);
    cr_expect_null(shim_symbol_owner("curl_easy_init"));
    cr_expect_null(shim_symbol_owner("__"));
}

Test(libraries, dll_names_go_both_ways)
{
    static const char *const rows[][3] = {
        {"nvcuda.dll", "cuda", "1"},
        {"nvToolsExt64_1.dll", "nvToolsExt", "1"},
        {"nvJitLink_120_0.dll", "nvJitLink", "12"},
        {"cusparse64_11.dll", "cusparse", "11"},
        {"cudart64_110.dll", "cudart", "11.0"},
        {"nvrtc64_112_0.dll", "nvrtc", "11.2"},
        {"cudnn_ops64_9.dll", "cudnn_ops", "9"},
        {"cublas64_14.dll", "cublas", "14"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        cr_expect_str_eq(parsed(rows[i][0]).stem, rows[i][1]);
        cr_expect_str_eq(parsed(rows[i][0]).version, rows[i][2]);
        cr_expect_str_eq(shim_file_name(arena, SHIM_WINDOWS_X86_64, rows[i][1], rows[i][2]), rows[i][0]);
    }
    cr_expect_str_eq(parsed("CUSPARSE64_12.DLL").stem, "cusparse");
    cr_expect_not(shim_name_parse(arena, "ntdll.dll", &(struct shim_name){0}));
}

static const char *stand_in(enum shim_platform platform, const char *file)
{
    struct shim_name name = parsed(file);
    const char *found = shim_stand_in_file(arena, platform, &name);
    return found ? found : "none";
}

Test(libraries, a_stand_in_serves_its_own_version_under_any_name)
{
    static const char *const rows[][2] = {
        {"libcusparse.so.11", "libcusparse.so.11"},
        {"libcupti-0123abcd.so.11.7", "libcupti.so.11.7"},
        {"libcupti-0123abcd.so.11.4", "none"},
        {"libcusparse.so.12.3.1.170", "libcusparse.so.12"},
        {"libnvToolsExt-847d78f2.so.1.0.0", "libnvToolsExt.so.1"},
        {"libcuda.so", "libcuda.so.1"},
        {"libcusparse.so", "none"},
        {"libcusparse.so.1", "none"},
        {"libnvJitLink.so.11", "none"},
        {"libcusparseLt.so.12", "none"},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        cr_expect_str_eq(stand_in(SHIM_LINUX_X86_64, rows[i][0]), rows[i][1], "%s", rows[i][0]);
    cr_expect_str_eq(stand_in(SHIM_WINDOWS_X86_64, "NVCUDA.DLL"), "nvcuda.dll");
    cr_expect_str_eq(stand_in(SHIM_WINDOWS_X86_64, "nvJitLink_130_0.dll"), "nvJitLink_130_0.dll");
}

static struct shim_strings known_files(enum shim_platform platform)
{
    struct shim_strings files = {0};
    struct shim_names names = shim_known_names(arena, platform);
    FOR_EACH (const struct shim_name, name, names)
        cr_expect(shim_push_new(arena, &files, name->file), "%s", name->file);
    return files;
}

Test(libraries, known_names_are_those_that_programs_link)
{
    static const char *const linked[] = {"libnppc.so.12", "libnpps.so.11", "libnppitc.so.13",
                                         "libcudart.so.11.0", "libcudnn.so.9"};
    struct shim_strings files = known_files(SHIM_LINUX_X86_64);
    for (size_t i = 0; i < COUNT(linked); i++)
        cr_expect(shim_listed(&files, linked[i]), "%s", linked[i]);
    cr_expect_null(strstr(shim_join(arena, &files, " "), "cudnn_"));
    struct shim_strings dlls = known_files(SHIM_WINDOWS_X86_64);
    cr_expect_eq(dlls.count, files.count - 1, "both versions of cuTENSOR are cutensor.dll");
    cr_expect(shim_listed(&dlls, "nppig64_12.dll"));
}

Test(libraries, the_quick_filters_turn_other_names_away)
{
    cr_expect(shim_may_be_nvidia_file("libnccl.so.2\", RTLD_NOW"));
    cr_expect(shim_may_be_nvidia_file("NVML.DLL"));
    cr_expect(shim_may_be_nvidia_symbol("__cudaRegisterVar"));
    static const char *const others[] = {"", "lib", "libc.so.6", "libnsl.so.1", "ntdll.dll", "__cxa_atexit"};
    for (size_t i = 0; i < COUNT(others); i++)
        cr_expect_not(shim_may_be_nvidia_file(others[i]) || shim_may_be_nvidia_symbol(others[i]), "%s",
                      others[i]);
}

Test(libraries, a_symbol_may_name_a_release)
{
    cr_expect_str_eq(shim_release_in_symbol(arena, "__nvJitLinkCreate_12_4"), "12.4");
    cr_expect_str_eq(shim_release_in_symbol(arena, "__nvJitLinkAddData_13_10"), "13.10");
    static const char *const others[] = {
        "__nvJitLinkAPI",          "__nvJitLinkCreate_12", "__nvJitLinkCreate_12_",
        "__nvJitLinkCreate_12_4x", "cuFoo_12_4",           NULL};
    for (size_t i = 0; i < COUNT(others); i++)
        cr_expect_null(shim_release_in_symbol(arena, others[i]), "row %zu", i);
}

Test(libraries, traits_and_parts_come_from_the_record)
{
    cr_expect_eq(parsed("libnvToolsExt.so.1").library->traits, SHIM_FULLY_REPLACED);
    cr_expect_eq(parsed("libcudart.so.12").library->traits, SHIM_NUMBERED_AS_CUDA | SHIM_OPENS_DRIVER);
    cr_expect_str_eq(parsed("libnvrtc.so.12").library->parts, "nvrtc-builtins");
    cr_expect_null(parsed("libcublas.so.12").library->parts);
    struct shim_strings parts = shim_split(arena, parsed("libcudnn.so.9").library->parts, " ");
    cr_expect(shim_listed(&parts, "cudnn_heuristic") && shim_listed(&parts, "cudnn_adv_train"));
}

Test(libraries, a_name_that_is_not_nvidias_has_no_stand_in)
{
    cr_expect_null(shim_stand_in_file(arena, SHIM_LINUX_X86_64, &(struct shim_name){.file = "libz.so.1"}));
}
