#include "scratch.h"

#include <stdint.h>

Test(arena, exhaustion_is_sticky_and_harmless)
{
    _Alignas(16) char room[32];
    struct shim_arena small = {.free = room, .room = sizeof room, .fixed = true};
    struct shim_strings list = {0};
    cr_expect_str_eq(shim_copy(&small, "fits"), "fits");
    cr_expect_not(small.failed);
    cr_expect_str_eq(shim_format(&small, "%40s", "too long"), "");
    shim_push(&small, &list, "item");
    cr_expect_eq(list.count, 0);
    cr_expect_str_eq(shim_copy(&small, "short"), "short");
    cr_expect(small.failed);
}

Test(arena, a_size_that_would_wrap_is_refused)
{
    cr_expect_null(shim_alloc(arena, SIZE_MAX - 3));
    cr_expect(arena->failed);
}

Test(arena, for_each_sees_added_items_and_obeys_break)
{
    struct shim_strings list = shim_split(arena, "a b", " ");
    struct shim_strings seen = {0};
    FOR_EACH (const char, item, list) {
        if (shim_equal(item, "stop"))
            break;
        shim_push(arena, &seen, item);
        shim_push(arena, &list, shim_equal(item, "a") ? "c" : "stop");
    }
    cr_expect_str_eq(shim_join(arena, &seen, ""), "abc");
}

static bool is_shorter(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return strlen(a) < strlen(b);
}

Test(arena, sorting_keeps_the_order_of_equals)
{
    struct shim_strings list = shim_split(arena, "bb z aa y ccc x", " ");
    shim_sort(&list, is_shorter, NULL);
    cr_expect_str_eq(shim_join(arena, &list, " "), "z y x bb aa ccc");
}
