#include "inputs/text_file.h"

#include "base/text.h"
#include "object/file.h"

enum {
    MOST_LINES = 1 << 18
};

static const char *trimmed(struct shim_arena *arena, const char *text, size_t length)
{
    for (; length && strchr(" \t", *text); length--)
        text++;
    while (length && strchr(" \t", text[length - 1]))
        length--;
    return shim_copy_part(arena, text, length);
}

struct shim_strings lines_of(struct shim_arena *arena, const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct shim_strings lines = {0};
    if (shim_starts_with(text, byte_order_mark))
        text += strlen(byte_order_mark);
    while (*(text += strspn(text, " \t\r\n")) && lines.count <= MOST_LINES) {
        size_t length = strcspn(text, "\r\n");
        shim_push(arena, &lines, trimmed(arena, text, length));
        text += length;
    }
    return lines;
}

bool read_lines(struct shim_arena *arena, const char *path, struct shim_strings *lines)
{
    size_t size = 0;
    const char *text = path ? shim_read_whole(arena, path, LARGEST_TEXT_FILE, &size) : NULL;
    // A zero byte means UTF-16 or a binary file, which would read as nearly empty.
    bool is_text = text && strlen(text) == size;
    *lines = is_text ? lines_of(arena, text) : (struct shim_strings){0};
    return is_text && lines->count <= MOST_LINES;
}

const char *value_in(struct shim_arena *arena, const struct shim_strings *lines, const char *key)
{
    size_t length = strlen(key);
    for (size_t i = lines->count; i > 0; i--) {
        const char *line = lines->items[i - 1];
        const char *equals = strchr(line, '=');
        if (equals && strcspn(line, ":= \t") == length && shim_starts_with_any_case(line, key))
            return trimmed(arena, equals + 1, strlen(equals + 1));
    }
    return NULL;
}
