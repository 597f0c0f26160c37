#include "os/facts.h"
#include "scratch.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

TestSuite(facts, .init = make_scratch_directory, .fini = remove_scratch_directory);

Test(facts, the_first_answer_stands_until_it_is_forgotten)
{
    const char *path = scratch_path("late");
    shim_remember_facts(arena);
    cr_expect_not(shim_exists(arena, path));
    write_text("late", "");
    struct shim_arena scratch = shim_scratch(arena);
    cr_expect_not(shim_exists(arena, path) || shim_exists(&scratch, path));
    shim_forget_facts(arena);
    cr_expect(shim_exists(arena, path));
}

Test(facts, a_real_path_outlives_the_scratch_arena_that_asked)
{
    write_text("file", "");
    const char *link = write_link("link", "file");
    shim_remember_facts(arena);
    struct shim_arena scratch = shim_scratch(arena);
    shim_os_real_path(&scratch, shim_copy(&scratch, link));
    shim_arena_release(&scratch);
    unlink(link);
    EXPECT_TEXT(within_scratch(shim_os_real_path(arena, link)), "file");
}

Test(facts, real_paths_are_the_c_librarys_whatever_the_descriptor)
{
    write_text("deep/er/file", "");
    write_text("odd (deleted)", "");
    write_link("short", "deep/er");
    write_link("dangling", "nowhere");
    const char *const names[] = {"short/file", "short/../er/.", "odd (deleted)", "dangling", "short/none"};
    for (int taken = 0; taken < 120; taken++) {
        cr_assert_geq(open("/", O_RDONLY | O_CLOEXEC), 0);
        for (size_t i = 0; i < COUNT(names); i++) {
            char real[PATH_MAX];
            const char *path = scratch_path(names[i]);
            EXPECT_TEXT(shim_os_real_path(arena, path), realpath(path, real) ? real : path);
        }
    }
}
