#include "follower/lifetime.h"

#include "follower/follower.h"
#include "follower/missed.h"
#include "follower/record.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// Only the command's own process and a recorded one have a number.
static const struct follower *numbered;

static void at_exit(int status, void *unused)
{
    (void)unused;
    if (!numbered || getpid() != numbered->number)
        return;
    record_exit(status & 0xff);
    if (numbered->is_own && !numbered->only_watches)
        report_missed(status & 0xff);
}

void begin_following(void)
{
    if (!follower()->number || numbered)
        return;
    int error = errno;
    numbered = follower();
    on_exit(at_exit, NULL);
    record_process();
    errno = error;
}

// Shells end this way. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*,readability-inconsistent-*)
FOLLOWER_EXPORT void _exit(int status)
{
    at_exit(status, NULL);
    if (follower()->exit_now)
        follower()->exit_now(status);
    for (;;)
        syscall(SYS_exit_group, status);
}
