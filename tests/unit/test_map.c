#include "base/map.h"
#include "scratch.h"

Test(map, adding_keeps_the_first_value_and_setting_replaces_it)
{
    struct map map = {0};
    cr_expect_null(map_get(&map, "key"));
    cr_expect(map_add(arena, &map, "key", "first"));
    cr_expect_not(map_add(arena, &map, shim_copy(arena, "key"), "second"));
    EXPECT_TEXT(map_get(&map, "key"), "first");
    map_set(arena, &map, "key", "third");
    EXPECT_TEXT(map_get(&map, "key"), "third");
    cr_expect_eq(map.count, 1);
}

Test(map, growing_loses_nothing)
{
    struct map map = {0};
    struct shim_strings keys = {0};
    for (int i = 0; i < 1000; i++) {
        shim_push(arena, &keys, shim_format(arena, "%d", i));
        map_set(arena, &map, keys.items[i], keys.items[i]);
        cr_assert_null(map_get(&map, "absent"));
    }
    cr_expect_eq(map.count, keys.count);
    FOR_EACH (const char, key, keys)
        cr_assert_eq(map_get(&map, key), key);
}

// Manifests store these.
Test(map, the_hash_is_fnv_1a)
{
    cr_expect_eq(hash_text(""), UINT64_C(0xcbf29ce484222325));
    cr_expect_eq(hash_text("foobar"), UINT64_C(0x85944171f73967e8));
    cr_expect_eq(hash_more(hash_text("foo"), "bar", 3), hash_text("foobar"));
}
