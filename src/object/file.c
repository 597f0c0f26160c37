#include "object/file.h"

#include "base/text.h"

enum {
    LONGEST_NAME = 256,
    READ_AHEAD = 4 * SHIM_WINDOW_SIZE
};

const char *shim_defect_text(enum shim_defect defect)
{
    static const char *const strings[] = {
        [SHIM_SOUND] = "sound",
        [SHIM_ABSENT] = "no such file",
        [SHIM_UNREADABLE] = "unreadable",
        [SHIM_LINK_LOOP] = "a symlink loop",
        [SHIM_DIRECTORY] = "a directory",
        [SHIM_SPECIAL] = "not a regular file",
        [SHIM_EMPTY] = "an empty file",
        [SHIM_TRUNCATED] = "truncated",
        [SHIM_UNKNOWN_FORMAT] = "not a shared library",
        [SHIM_DAMAGED] = "damaged",
        [SHIM_PAST_LIMIT] = "past cudashim's limits on sizes and counts",
    };
    return strings[defect];
}

bool shim_file_reject(struct shim_file *file, enum shim_defect defect)
{
    if (!file->defect)
        file->defect = defect;
    return false;
}

bool shim_file_open(struct shim_file *file, struct shim_arena *arena, const char *path)
{
    static const enum shim_defect defects[] = {
        [SHIM_FILE_ABSENT] = SHIM_ABSENT,       [SHIM_FILE_DENIED] = SHIM_UNREADABLE,
        [SHIM_FILE_LOOP] = SHIM_LINK_LOOP,      [SHIM_FILE_SPECIAL] = SHIM_SPECIAL,
        [SHIM_FILE_DIRECTORY] = SHIM_DIRECTORY, [SHIM_FILE_REGULAR] = SHIM_SOUND,
    };
    *file = (struct shim_file){.arena = arena, .info = shim_os_stat(arena, path), .handle = -1};
    // Opening a device can have effects of its own, so the kind is checked first.
    if (defects[file->info.kind])
        return shim_file_reject(file, defects[file->info.kind]);
    file->handle = shim_os_open(arena, path);
    if (file->handle == -1)
        return shim_file_reject(file, SHIM_UNREADABLE);
    file->recent.bytes = file->buffer = shim_borrow(arena, arena->fixed ? SHIM_WINDOW_SIZE : 2 * READ_AHEAD);
    file->earlier.bytes = file->buffer && !arena->fixed ? file->buffer + READ_AHEAD : NULL;
    return file->buffer || shim_file_reject(file, SHIM_UNREADABLE);
}

enum shim_defect shim_file_close(struct shim_file *file)
{
    if (file->handle != -1)
        shim_os_close(file->handle);
    shim_give_back(file->arena, file->buffer);
    return file->defect;
}

bool shim_file_spans(const struct shim_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->info.size && size <= file->info.size - offset;
}

static bool shows(const struct shim_window *window, uint64_t offset, size_t size)
{
    return offset >= window->offset && offset + size <= window->offset + window->size;
}

// Whole pages, since the next read is often just before this one; and more of them during a scan.
static bool fill(struct shim_file *file, uint64_t offset, size_t size, bool is_scan)
{
    uint64_t start = file->earlier.bytes ? offset - offset % SHIM_WINDOW_SIZE : offset;
    size_t wanted = file->earlier.bytes && is_scan             ? READ_AHEAD
                    : offset + size > start + SHIM_WINDOW_SIZE ? 2 * SHIM_WINDOW_SIZE
                                                               : SHIM_WINDOW_SIZE;
    uint64_t rest = file->info.size - start;
    int64_t count =
        shim_os_read(file->handle, start, file->recent.bytes, rest < wanted ? (size_t)rest : wanted);
    file->recent.offset = start;
    file->recent.size = count > 0 ? (size_t)count : 0;
    return shows(&file->recent, offset, size) ||
           shim_file_reject(file, count < 0 ? SHIM_UNREADABLE : SHIM_TRUNCATED);
}

static const char *view(struct shim_file *file, uint64_t offset, size_t size)
{
    if (!shim_file_spans(file, offset, size))
        shim_file_reject(file, SHIM_TRUNCATED);
    if (file->defect)
        return NULL;
    if (!shows(&file->recent, offset, size)) {
        struct shim_window last = file->recent;
        bool is_scan =
            last.size && offset >= last.offset && offset < last.offset + last.size + SHIM_WINDOW_SIZE;
        if (file->earlier.bytes && (!is_scan || shows(&file->earlier, offset, size))) {
            file->recent = file->earlier;
            file->earlier = last;
        }
        if (!shows(&file->recent, offset, size) && !fill(file, offset, size, is_scan))
            return NULL;
    }
    return file->recent.bytes + (offset - file->recent.offset);
}

// Views as much of `*size` as the file still has.
static const char *view_some(struct shim_file *file, uint64_t offset, size_t *size)
{
    if (offset < file->info.size && !shim_file_spans(file, offset, *size))
        *size = (size_t)(file->info.size - offset);
    return view(file, offset, *size);
}

bool shim_file_read(struct shim_file *file, uint64_t offset, void *buffer, size_t size)
{
    const char *bytes = view(file, offset, size);
    if (bytes)
        memcpy(buffer, bytes, size);
    else
        memset(buffer, 0, size);
    return bytes != NULL;
}

const char *shim_file_peek_name(struct shim_file *file, uint64_t offset)
{
    size_t size = LONGEST_NAME;
    const char *name = view_some(file, offset, &size);
    return name && memchr(name, 0, size) ? name : NULL;
}

const char *shim_file_text(struct shim_file *file, uint64_t offset, size_t limit)
{
    const char *name;
    size_t length = 0;
    while (!(name = shim_file_peek_name(file, offset + length)) && !file->defect && length <= limit)
        length += LONGEST_NAME;
    if (name && !length)
        return shim_copy(file->arena, name);
    if (!name || (length += strlen(name)) > limit) {
        shim_file_reject(file, SHIM_PAST_LIMIT);
        return "";
    }
    char *text = shim_alloc(file->arena, length + 1);
    if (text && shim_os_read(file->handle, offset, text, length) == (int64_t)length)
        return text;
    shim_file_reject(file, SHIM_UNREADABLE);
    return "";
}

const char *shim_read_whole(struct shim_arena *arena, const char *path, size_t limit, size_t *size)
{
    struct shim_file file;
    bool is_readable = shim_file_open(&file, arena, path) && file.info.size <= limit;
    char *content = is_readable ? shim_alloc(arena, (size_t)file.info.size + 1) : NULL;
    int64_t count = content ? shim_os_read(file.handle, 0, content, (size_t)file.info.size) : -1;
    shim_file_close(&file);
    if (size && count >= 0)
        *size = (size_t)count;
    return count >= 0 ? content : NULL;
}

bool shim_file_search(struct shim_file *file, const char *phrase, uint64_t end, uint64_t *where)
{
    size_t length = strlen(phrase);
    if (length >= SHIM_WINDOW_SIZE)
        return false;
    for (uint64_t offset = *where; offset + length <= end && shim_file_spans(file, offset, length);
         offset += SHIM_WINDOW_SIZE - length) {
        size_t size = SHIM_WINDOW_SIZE;
        const char *start = view_some(file, offset, &size);
        if (!start)
            break;
        const char *past = start + size - length + 1;
        for (const char *at = start; (at = memchr(at, phrase[0], (size_t)(past - at))) != NULL; at++) {
            if (memcmp(at, phrase, length) == 0) {
                *where = offset + (size_t)(at - start);
                return true;
            }
        }
    }
    return false;
}

bool shim_file_find(struct shim_arena *arena, const char *path, const char *phrase, uint64_t limit,
                    uint64_t *where)
{
    struct shim_file file;
    bool found = shim_file_open(&file, arena, path) && file.info.size <= limit &&
                 shim_file_search(&file, phrase, file.info.size, where);
    shim_file_close(&file);
    return found;
}

bool shim_file_mentions(struct shim_arena *arena, const char *path, const char *phrase, uint64_t limit)
{
    uint64_t where = 0;
    return shim_file_find(arena, path, phrase, limit, &where);
}
