#include "inputs/manifest.h"

#include "base/map.h"
#include "inputs/text_file.h"
#include "object/file.h"
#include "os/files.h"
#include "os/paths.h"

#include <stdlib.h>

#define HEADING "cudashim bundle "
#define LAST_LINE "end"
enum {
    FORMAT_VERSION = 1,
    FINGERPRINT_LENGTH = 16,
    MOST_RECORDS = 1 << 14,
    LONGEST_LINE = 1 << 14
};

static const char *const kinds[] = {
    [ENTRY_DIRECTORY] = "directory", [ENTRY_FILE] = "file", [ENTRY_LINK] = "link"};

const char *escaped(struct shim_arena *arena, const char *path)
{
    struct shim_strings parts = {0};
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        shim_push(arena, &parts,
                  shim_format(arena, *at <= ' ' || *at == '%' || *at >= 0x7f ? "%%%02x" : "%c", *at));
    return shim_join(arena, &parts, "");
}

const char *unescaped(struct shim_arena *arena, const char *text)
{
    char *path = shim_alloc(arena, strlen(text) + 1);
    for (char *end = path; *text; end++) {
        if (*text != '%') {
            *end = *text++;
            continue;
        }
        if (strspn(text + 1, "0123456789abcdefABCDEF") < 2)
            return NULL;
        if (!(*end = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16)))
            return NULL;
        text += strlen("%00");
    }
    return path;
}

// A manifest comes with an application from anywhere, and --undo deletes what it names.
static bool stays_inside(const char *path)
{
    return path && !shim_match("|/*|*/|*//*|.|..|./*|../*|*/.|*/..|*/./*|*/../*", path);
}

static bool is_fingerprint(enum entry_kind kind, const char *text)
{
    if (kind == ENTRY_DIRECTORY)
        return shim_equal(text, "-");
    return strspn(text, "0123456789abcdef") == FINGERPRINT_LENGTH && !text[FINGERPRINT_LENGTH];
}

static bool parse_line(struct shim_arena *arena, const char *line, struct manifest *manifest)
{
    if (strlen(line) > LONGEST_LINE || !shim_match("* *", line) || shim_match("* * * *", line))
        return false;
    struct shim_strings words = shim_split(arena, line, " ");
    // The first release wrote what its hook supplies. The hook itself tells, and is believed sooner.
    if (words.count == 2 && shim_equal(words.items[0], "cures"))
        return unescaped(arena, words.items[1]) != NULL;
    for (size_t kind = 0; words.count == 3 && kind < COUNT(kinds); kind++) {
        if (!shim_equal(words.items[0], kinds[kind]))
            continue;
        struct record *record = NEW(arena, struct record);
        *record = (struct record){(enum entry_kind)kind, words.items[1], unescaped(arena, words.items[2])};
        shim_push(arena, &manifest->records, record);
        return is_fingerprint(record->kind, record->fingerprint) && stays_inside(record->path);
    }
    return false;
}

const char *parse_manifest(struct shim_arena *arena, const struct shim_strings *lines,
                           struct manifest *manifest)
{
    *manifest = (struct manifest){0};
    if (!lines->count || !shim_starts_with(lines->items[0], HEADING))
        return "it is not a manifest of cudashim's; move it away";
    const char *version = (const char *)lines->items[0] + strlen(HEADING);
    if (!shim_equal(version, shim_format(arena, "%d", FORMAT_VERSION)))
        return shim_format(arena,
                           "it has format %.20s, and this cudashim reads format %d; use a newer cudashim",
                           version, FORMAT_VERSION);
    if (lines->count > MOST_RECORDS)
        return shim_format(arena, "it has more than %d lines, which no bundle needs; restore it from a copy",
                           MOST_RECORDS);
    // Else --undo would report success, and leave files that nothing records.
    if (!shim_listed(lines, LAST_LINE))
        return "it is cut short; restore it from a copy, or add the line '" LAST_LINE "' to use what is left";
    FOR_EACH (const char, line, *lines)
        if (line_at && *line != '#' && !shim_equal(line, LAST_LINE) && !parse_line(arena, line, manifest))
            return shim_format(arena, "the line '%.80s' is damaged; mend or delete it", line);
    return NULL;
}

const char *read_manifest(struct shim_arena *arena, const char *root, struct manifest *manifest)
{
    const char *path = shim_path(arena, root, MANIFEST_NAME);
    struct shim_strings lines;
    *manifest = (struct manifest){0};
    if (!is_taken(arena, path))
        return NULL;
    return read_lines(arena, path, &lines)
               ? parse_manifest(arena, &lines, manifest)
               : "it is unreadable, too large or not UTF-8; restore it from a copy";
}

bool is_edited(struct shim_arena *arena, const char *root, const char *path)
{
    struct manifest manifest;
    const char *text = shim_read_whole(arena, path, LARGEST_TEXT_FILE, NULL);
    if (!text || read_manifest(arena, root, &manifest))
        return false;
    const char *relative = relative_path(arena, root, path);
    bool is_recorded = false;
    FOR_EACH (const struct record, record, manifest.records) {
        if (shim_equal(record->path, relative) &&
            strtoull(record->fingerprint, NULL, 16) == hash_text(shim_replace(arena, text, "\r\n", "\n")))
            return false;
        is_recorded |= shim_equal(record->path, relative);
    }
    return is_recorded;
}

const char *manifest_text(struct shim_arena *arena, const struct manifest *manifest)
{
    struct shim_strings lines = {0};
    shim_push(arena, &lines,
              shim_format(arena, HEADING "%d\n# What was added here. `cudashim bundle --undo` removes it.\n",
                          FORMAT_VERSION));
    FOR_EACH (const struct record, record, manifest->records)
        shim_push_new(arena, &lines,
                      shim_format(arena, "%s %s %s\n", kinds[record->kind], record->fingerprint,
                                  escaped(arena, record->path)));
    shim_push(arena, &lines, LAST_LINE "\n");
    return shim_join(arena, &lines, "");
}
