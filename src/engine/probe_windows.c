// With no fork, the child is this program again.
#include "engine/probe.h"

#include "base/command_line.h"
#include "base/text.h"
#include "os/os.h"
#include "os/wide.h"

void answer_probe(struct shim_arena *arena, const char *path)
{
    HANDLE answer = GetStdHandle(STD_ERROR_HANDLE);
    // The answer's handle came as standard error, and the driver must not write into it.
    HANDLE own = NULL;
    DuplicateHandle(GetCurrentProcess(), answer, GetCurrentProcess(), &own, 0, FALSE,
                    DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE);
    SetStdHandle(STD_ERROR_HANDLE, NULL);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    struct probe probe = probe_in_this_process(arena, path);
    DWORD written = 0;
    WriteFile(own, &probe, sizeof probe, &written, NULL);
    TerminateProcess(GetCurrentProcess(), 0);
}

static struct probe await_answer(HANDLE child, HANDLE pipe)
{
    struct probe probe;
    DWORD size = 0;
    if (WaitForSingleObject(child, PROBE_SECONDS * 1000) != WAIT_OBJECT_0) {
        TerminateProcess(child, 1);
        return (struct probe){.end = PROBE_TIMED_OUT};
    }
    bool answered = PeekNamedPipe(pipe, &probe, sizeof probe, &size, NULL, NULL) && size == sizeof probe;
    return answered ? probe : (struct probe){.end = PROBE_CRASHED};
}

struct probe probe_driver(struct shim_arena *arena, const char *path, bool sees_all)
{
    struct probe probe = {.end = PROBE_NOT_RUN};
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION child;
    HANDLE pipe = NULL;
    if (!CreatePipe(&pipe, &start.hStdError, &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE},
                    sizeof probe))
        return probe;
    const char *line = shim_format(arena, "cudashim " PROBE_OPTION " %s", quote_argument(arena, path));
    const char *visible = sees_all ? shim_os_variable(arena, VISIBLE_DEVICES) : NULL;
    if (visible)
        SetEnvironmentVariableA(VISIBLE_DEVICES, NULL);
    bool has_started =
        CreateProcessW(shim_wide_path(arena, shim_module_path(arena, NULL)), shim_widen(arena, line), NULL,
                       NULL, TRUE, 0, NULL, NULL, &start, &child);
    if (visible)
        SetEnvironmentVariableW(L"" VISIBLE_DEVICES, shim_widen(arena, visible));
    if (has_started) {
        probe = await_answer(child.hProcess, pipe);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    CloseHandle(start.hStdError);
    CloseHandle(pipe);
    return probe;
}
