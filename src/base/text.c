#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char digits[] = "0123456789";

#ifdef _WIN32
static const char path_separators[] = "/\\", roots[] = "/|\\|[A-z]:/|[A-z]:\\";
#else
static const char path_separators[] = "/", roots[] = "/";
#endif

const char *shim_copy_part(struct shim_arena *arena, const char *text, size_t length)
{
    char *copy = shim_alloc(arena, length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

const char *shim_copy(struct shim_arena *arena, const char *text)
{
    return shim_copy_part(arena, text, strlen(text));
}

const char *shim_format(struct shim_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : shim_alloc(arena, (size_t)length + 1);
    if (!text)
        return "";
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *shim_replace(struct shim_arena *arena, const char *text, const char *old, const char *with)
{
    struct shim_strings parts = {0};
    for (const char *at; (at = strstr(text, old)) != NULL; text = at + strlen(old))
        shim_push(arena, &parts, shim_copy_part(arena, text, (size_t)(at - text)));
    if (!parts.count)
        return text;
    shim_push(arena, &parts, text);
    return shim_join(arena, &parts, with);
}

struct shim_strings shim_split(struct shim_arena *arena, const char *text, const char *separators)
{
    struct shim_strings parts = {0};
    if (!text || !*text)
        return parts;
    do {
        size_t length = strcspn(text, separators);
        shim_push(arena, &parts, shim_copy_part(arena, text, length));
        text += length;
    } while (*text++);
    return parts;
}

static char *append(char *end, const char *text)
{
    size_t length = strlen(text);
    return (char *)memcpy(end, text, length + 1) + length;
}

const char *shim_join(struct shim_arena *arena, const struct shim_strings *strings, const char *separator)
{
    size_t size = 1;
    FOR_EACH (const char, text, *strings)
        size += strlen(text) + strlen(separator);
    char *joined = shim_alloc(arena, size);
    if (!joined)
        return "";
    char *end = joined;
    for (size_t i = 0; i < strings->count; i++)
        end = append(append(end, i ? separator : ""), strings->items[i]);
    return joined;
}

bool shim_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

uint32_t shim_gnu_hash(const char *text)
{
    uint32_t hash = 5381;
    for (; *text; text++)
        hash = 33 * hash + (unsigned char)*text;
    return hash;
}

// Not tolower(): the host's locale must not change what a file name means.
static int lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

const char *shim_lower_case(struct shim_arena *arena, const char *text)
{
    char *copy = shim_alloc(arena, strlen(text) + 1);
    for (size_t i = 0; copy && text[i]; i++)
        copy[i] = (char)lower(text[i]);
    return copy ? copy : "";
}

bool shim_starts_with_any_case(const char *text, const char *start)
{
    for (; *start && lower(*start) == lower(*text); start++)
        text++;
    return !*start;
}

bool shim_equal_any_case(const char *a, const char *b)
{
    return a && b && shim_starts_with_any_case(a, b) && !a[strlen(b)];
}

bool shim_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool shim_ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && shim_equal(text + strlen(text) - strlen(end), end);
}

bool shim_listed(const struct shim_strings *strings, const char *text)
{
    FOR_EACH (const char, listed, *strings)
        if (shim_equal(listed, text))
            return true;
    return false;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void shim_put_in_order(struct shim_strings *strings)
{
    if (strings->count)
        qsort(strings->items, strings->count, sizeof *strings->items, by_text);
}

bool shim_listed_in_order(const struct shim_strings *strings, const char *text)
{
    return strings->count && bsearch(&text, strings->items, strings->count, sizeof *strings->items, by_text);
}

bool shim_push_new(struct shim_arena *arena, struct shim_strings *strings, const char *text)
{
    if (shim_listed(strings, text))
        return false;
    shim_push(arena, strings, text);
    return true;
}

static bool match_alternative(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '[' ? *text >= pattern[1] && *text <= pattern[3]
                                   : *pattern != '|' && *pattern == *text) {
            pattern += *pattern == '[' ? strlen("[a-z]") : 1;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    pattern += strspn(pattern, "*");
    return !*pattern || *pattern == '|';
}

bool shim_match(const char *pattern, const char *text)
{
    while (pattern && !match_alternative(pattern, text)) {
        pattern = strchr(pattern, '|');
        if (pattern)
            pattern++;
    }
    return pattern != NULL;
}

const char *shim_path(struct shim_arena *arena, const char *directory, const char *name)
{
    char *path = shim_alloc(arena, strlen(directory) + strlen(name) + 2);
    if (!path)
        return "";
    append(append(append(path, directory), shim_ends_with(directory, "/") ? "" : "/"), name);
    return path;
}

const char *shim_base_name(const char *path)
{
    for (const char *separator; (separator = strpbrk(path, path_separators)) != NULL;)
        path = separator + 1;
    return path;
}

const char *shim_directory_of(struct shim_arena *arena, const char *path)
{
    size_t length = (size_t)(shim_base_name(path) - path);
    if (!length)
        return ".";
    char *directory = shim_alloc(arena, length + 1);
    if (!directory)
        return "";
    // Only a root keeps its separator.
    if (!shim_match(roots, memcpy(directory, path, length)))
        directory[length - 1] = 0;
    return directory;
}

int shim_compare_versions(const char *a, const char *b)
{
    while (*a || *b) {
        if (strspn(a, digits) && strspn(b, digits)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t length = strspn(a, digits);
            if (length != strspn(b, digits))
                return length < strspn(b, digits) ? -1 : 1;
            int order = strncmp(a, b, length);
            if (order)
                return order;
            a += length;
            b += length;
        } else if (*a++ != *b++) {
            return (unsigned char)a[-1] - (unsigned char)b[-1];
        }
    }
    return 0;
}

unsigned shim_leading_number(const char *text)
{
    enum {
        MOST_DIGITS = 9
    };
    unsigned number = 0;
    for (size_t i = 0; i < MOST_DIGITS && text[i] >= '0' && text[i] <= '9'; i++)
        number = 10 * number + (unsigned)(text[i] - '0');
    return number;
}

const char *shim_last_version(struct shim_arena *arena, const char *text)
{
    const char *version = "";
    while (*(text += strcspn(text, digits))) {
        size_t length = strspn(text, "0123456789.");
        while (text[length - 1] == '.')
            length--;
        if (memchr(text, '.', length))
            version = shim_copy_part(arena, text, length);
        text += length;
    }
    return version;
}
