#include "os/facts.h"

#include "base/text.h"
#include "os/wide.h"

const char shim_os_path_separator[] = ";";

static void note_shortage(struct shim_arena *arena, DWORD error)
{
    if (error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_OUTOFMEMORY ||
        error == ERROR_TOO_MANY_OPEN_FILES || error == ERROR_NO_SYSTEM_RESOURCES)
        shim_arena_fail(arena);
}

static HANDLE open_for(struct shim_arena *arena, const char *path, DWORD access)
{
    // To open a pipe would use up one of its connections.
    if (shim_match("//./*|\\\\.\\*", path)) {
        SetLastError(ERROR_FILE_NOT_FOUND);
        return INVALID_HANDLE_VALUE;
    }
    HANDLE file = CreateFileW(shim_wide_path(arena, path), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        note_shortage(arena, GetLastError());
    return file;
}

static bool everyone_may_add_files(struct shim_arena *arena, const char *directory)
{
    SID everyone = {SID_REVISION, 1, {SECURITY_WORLD_SID_AUTHORITY}, {SECURITY_WORLD_RID}};
    DWORD descriptor[512];
    DWORD size = 0;
    BOOL present = FALSE;
    BOOL defaulted = FALSE;
    ACL *list = NULL;
    if (!GetFileSecurityW(shim_wide_path(arena, directory), DACL_SECURITY_INFORMATION, descriptor,
                          sizeof descriptor, &size) ||
        !GetSecurityDescriptorDacl(descriptor, &present, &list, &defaulted) || !present || !list)
        return false;
    void *found = NULL;
    for (DWORD i = 0; GetAce(list, i, &found); i++) {
        ACCESS_ALLOWED_ACE *entry = found;
        if (entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE &&
            !(entry->Header.AceFlags & INHERIT_ONLY_ACE) && entry->Mask & FILE_ADD_FILE &&
            EqualSid(&entry->SidStart, &everyone))
            return true;
    }
    return false;
}

struct shim_file_info shim_os_ask_for_info(struct shim_arena *arena, const char *path)
{
    HANDLE file = open_for(arena, path, FILE_READ_ATTRIBUTES);
    if (file == INVALID_HANDLE_VALUE) {
        DWORD error = GetLastError();
        bool denied = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
        return (struct shim_file_info){.kind = denied                                 ? SHIM_FILE_DENIED
                                               : error == ERROR_CANT_RESOLVE_FILENAME ? SHIM_FILE_LOOP
                                                                                      : SHIM_FILE_ABSENT};
    }
    BY_HANDLE_FILE_INFORMATION status;
    bool on_disk = GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &status);
    CloseHandle(file);
    if (!on_disk)
        return (struct shim_file_info){.kind = SHIM_FILE_SPECIAL};
    bool is_directory = status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    return (struct shim_file_info){
        .kind = is_directory ? SHIM_FILE_DIRECTORY : SHIM_FILE_REGULAR,
        .anyone_writes = is_directory && everyone_may_add_files(arena, path),
        .size = (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow,
        .device = status.dwVolumeSerialNumber,
        .inode = (uint64_t)status.nFileIndexHigh << 32 | status.nFileIndexLow,
    };
}

intptr_t shim_os_open(struct shim_arena *arena, const char *path)
{
    return (intptr_t)open_for(arena, path, GENERIC_READ);
}

static HANDLE handle_of(intptr_t file)
{
    return (HANDLE)file; // NOLINT(performance-no-int-to-ptr): it was one before
}

int64_t shim_os_read(intptr_t file, uint64_t offset, void *buffer, size_t size)
{
    OVERLAPPED position = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD count = 0;
    if (size <= MAXDWORD && (ReadFile(handle_of(file), buffer, (DWORD)size, &count, &position) ||
                             GetLastError() == ERROR_HANDLE_EOF))
        return count;
    return -1;
}

void shim_os_close(intptr_t file)
{
    CloseHandle(handle_of(file));
}

void shim_os_visit(struct shim_arena *arena, const char *directory, shim_entry_visitor *visit, void *context)
{
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(shim_wide_path(arena, shim_path(arena, directory, "*")), &entry);
    if (search == INVALID_HANDLE_VALUE) {
        note_shortage(arena, GetLastError());
        return;
    }
    do {
        char name[3 * MAX_PATH];
        if (WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL) &&
            !shim_match(".|..", name))
            visit(name,
                  entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT ? SHIM_FILE_ABSENT
                  : entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY   ? SHIM_FILE_DIRECTORY
                                                                        : SHIM_FILE_REGULAR,
                  context);
    } while (FindNextFileW(search, &entry));
    FindClose(search);
}

const char *shim_os_ask_for_real_path(struct shim_arena *arena, const char *path)
{
    HANDLE file = open_for(arena, path, FILE_READ_ATTRIBUTES);
    if (file == INVALID_HANDLE_VALUE)
        return path;
    DWORD length = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *real = length ? shim_alloc(arena, (length + 1) * sizeof *real) : NULL;
    bool resolved = real && GetFinalPathNameByHandleW(file, real, length + 1, 0);
    CloseHandle(file);
    return resolved ? shim_narrow_path(arena, real) : path;
}

const char *shim_os_release(struct shim_arena *arena)
{
    (void)arena;
    return "";
}

const char *shim_os_read_kernel_file(struct shim_arena *arena, const char *path, size_t limit, size_t *size)
{
    (void)arena, (void)path, (void)limit;
    *size = 0;
    return NULL;
}

bool shim_os_is_absolute(const char *path)
{
    return shim_match("[A-z]:/*|[A-z]:\\*|//*|\\\\*", path);
}

const char *shim_os_native_path(struct shim_arena *arena, const char *path)
{
    return shim_replace(arena, path, "/", "\\");
}

unsigned shim_os_processor_level(void)
{
    return 0;
}

bool shim_os_privileged(void)
{
    return false;
}

// Not getenv: each C runtime in the process has its own stale copy of the environment.
const char *shim_os_variable(struct shim_arena *arena, const char *name)
{
    const wchar_t *wide_name = shim_widen(arena, name);
    DWORD length = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *value = length > 1 ? shim_alloc(arena, length * sizeof *value) : NULL;
    return value && GetEnvironmentVariableW(wide_name, value, length) == length - 1
               ? shim_narrow(arena, value)
               : NULL;
}

void shim_os_report(const char *line)
{
    struct shim_arena arena = {0};
    HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
    DWORD ignored = 0;
    const wchar_t *wide = GetConsoleMode(stream, &ignored) ? shim_widen(&arena, line) : L"";
    if (*wide)
        WriteConsoleW(stream, wide, (DWORD)wcslen(wide), &ignored, NULL);
    else
        WriteFile(stream, line, (DWORD)strlen(line), &ignored, NULL);
    shim_arena_release(&arena);
}

const char *shim_os_windows_directory(struct shim_arena *arena)
{
    wchar_t path[MAX_PATH];
    UINT length = GetSystemWindowsDirectoryW(path, COUNT(path));
    return length && length < COUNT(path) ? shim_narrow_path(arena, path) : "C:/Windows";
}

struct shim_strings shim_os_variable_names(struct shim_arena *arena, const char *pattern)
{
    struct shim_strings names = {0};
    wchar_t *block = GetEnvironmentStringsW();
    for (const wchar_t *entry = block; entry && *entry; entry += wcslen(entry) + 1) {
        const char *text = shim_narrow(arena, entry);
        const char *name = shim_copy_part(arena, text, strcspn(text, "="));
        if (shim_match(pattern, name))
            shim_push(arena, &names, name);
    }
    if (block)
        FreeEnvironmentStringsW(block);
    return names;
}
