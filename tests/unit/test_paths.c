#include "os/paths.h"
#include "scratch.h"

TestSuite(paths, .init = make_scratch_directory, .fini = remove_scratch_directory);

static const char *tidied(const char *path)
{
    return within_scratch(tidy_path(arena, scratch_path(path)));
}

static const char *identity_at(const char *path)
{
    struct shim_file_info info = shim_os_stat(arena, path);
    return identity_of(arena, &info);
}

Test(paths, tidying_resolves_directories_and_keeps_the_files_own_name)
{
    write_text("real/deep/file", "");
    write_link("shortcut", "real/deep");
    write_link("real/deep/alias", "real/deep/file");
    EXPECT_TEXT(tidied("shortcut/alias"), "real/deep/alias");
    EXPECT_TEXT(tidied("shortcut/../other"), "real/other");
    EXPECT_TEXT(tidied("shortcut/not/./yet/../made"), "real/deep/not/made");
}

Test(paths, inside_means_whole_components)
{
    cr_expect(is_inside("/a/b", "/a") && is_inside("/a", "/a") && is_inside("/a", "/"));
    cr_expect_not(is_inside("/ab", "/a") || is_inside("/a", "/a/b"));
}

Test(paths, relative_paths)
{
    EXPECT_TEXT(relative_path(arena, "/a/b", "/a/b"), ".");
    EXPECT_TEXT(relative_path(arena, "/a/b", "/a/b/c/d"), "c/d");
    EXPECT_TEXT(relative_path(arena, "/a/b", "/a/bc"), "../bc");
    EXPECT_TEXT(relative_path(arena, "/a/b/c", "/a"), "../..");
    EXPECT_TEXT(relative_path(arena, "/a/b", "/c"), "../../c");
    EXPECT_TEXT(path_from(arena, "/a", "b"), "/a/b");
    EXPECT_TEXT(path_from(arena, "/a", "/b"), "/b");
}

Test(paths, a_file_has_one_identity_under_any_name)
{
    const char *identity = identity_at(write_text("file", "same"));
    EXPECT_TEXT(identity_at(write_link("alias", "file")), identity);
    cr_expect_str_neq(identity_at(write_text("copy", "same")), identity);
}

Test(paths, every_bit_of_device_and_inode_tells_files_apart)
{
    struct shim_strings identities = {0};
    for (uint64_t bit = 1; bit; bit <<= 1) {
        struct shim_file_info by_device = {.device = ~bit, .inode = UINT64_MAX};
        struct shim_file_info by_inode = {.device = UINT64_MAX, .inode = ~bit};
        cr_expect(shim_push_new(arena, &identities, identity_of(arena, &by_device)));
        cr_expect(shim_push_new(arena, &identities, identity_of(arena, &by_inode)));
    }
}
