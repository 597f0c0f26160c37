#include "inputs/script.h"

#include "object/object.h"
#include "os/paths.h"

// The kernel's own limits.
enum {
    LONGEST_FIRST_LINE = 256,
    DEEPEST_SCRIPT = 5
};
enum {
    LARGEST_WRAPPER = 1 << 20
};

static const char *start_of(struct shim_arena *arena, const char *path)
{
    struct shim_file file;
    char *start = shim_alloc(arena, LONGEST_FIRST_LINE + 1);
    if (shim_file_open(&file, arena, path))
        shim_file_read(&file, 0, start,
                       file.info.size < LONGEST_FIRST_LINE ? (size_t)file.info.size : LONGEST_FIRST_LINE);
    shim_file_close(&file);
    return start;
}

bool is_binary(struct shim_arena *arena, const char *path)
{
    return shim_starts_with(start_of(arena, path), "\177ELF");
}

bool is_script(struct shim_arena *arena, const char *path)
{
    return shim_starts_with(start_of(arena, path), "#!");
}

bool has_windows_line_ends(struct shim_arena *arena, const char *path)
{
    const char *start = start_of(arena, path);
    return shim_starts_with(start, "#!") && start[strcspn(start, "\r\n")] == '\r';
}

// The words after "#!"; none if the file is no script.
static struct shim_strings script_words(struct shim_arena *arena, const char *path)
{
    struct shim_strings words = {0};
    const char *start = start_of(arena, path);
    if (!shim_starts_with(start, "#!"))
        return words;
    struct shim_strings parts =
        shim_split(arena, shim_copy_part(arena, start + 2, strcspn(start + 2, "\r\n")), " \t");
    FOR_EACH (const char, part, parts)
        if (*part)
            shim_push(arena, &words, part);
    return words;
}

const char *interpreter_of(struct shim_arena *arena, const char *path)
{
    struct shim_strings words = script_words(arena, path);
    struct shim_object object;
    if (words.count)
        return has_windows_line_ends(arena, path) && words.count == 1
                   ? shim_format(arena, "%s\\r", words.items[0])
                   : words.items[0];
    return !shim_object_read(arena, path, NULL, &object) && object.interpreter ? object.interpreter
                                                                               : "a loader";
}

// Where the interpreter's path is too long or has a space, pip has the shell start it from the second line.
static const char *interpreter_on_second_line(struct shim_arena *arena, const char *path)
{
    static const char lead[] = "#!/bin/sh\n'''exec' ";
    const char *text = shim_starts_with(start_of(arena, path), lead)
                           ? shim_read_whole(arena, path, LARGEST_WRAPPER, NULL)
                           : NULL;
    if (!text)
        return NULL;
    text += strlen(lead);
    // An environment that can be moved has its scripts look beside themselves.
    if (shim_starts_with(text, "\"$(dirname "))
        return shim_path(arena, shim_directory_of(arena, shim_os_real_path(arena, path)), "python");
    const char *end = *text == '"' ? "\"" : *text == '\'' ? "'" : " ";
    text += *end != ' ';
    return *text == '/' ? shim_copy_part(arena, text, strcspn(text, end)) : NULL;
}

const char *behind_scripts(struct shim_arena *arena, const char *path, struct shim_strings *arguments)
{
    for (int depth = 0; path && depth < DEEPEST_SCRIPT; depth++) {
        struct shim_strings words = script_words(arena, path);
        if (!words.count)
            break;
        const char *next = interpreter_on_second_line(arena, path);
        size_t used = 1;
        if (!next && shim_equal(shim_base_name(words.items[0]), "env")) {
            while (used < words.count && shim_match("-*|*=*", words.items[used]))
                used += shim_match("-u|-C|-a|-Su|-SC|--unset|--chdir|--argv0", words.items[used]) ? 2 : 1;
            next = used < words.count ? find_program(arena, words.items[used++]) : NULL;
        } else if (!next) {
            next = words.items[0];
        }
        struct shim_strings longer = {0};
        while (used < words.count)
            shim_push(arena, &longer, words.items[used++]);
        shim_push(arena, &longer, path);
        shim_push_all(arena, &longer, arguments);
        *arguments = longer;
        path = next;
    }
    return path;
}
