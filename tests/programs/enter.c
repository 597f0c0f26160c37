// enter USER [SOURCE TARGET TYPE OPTIONS]... -- COMMAND...: starts a command on a simulated machine, whose
// folder is the current one. USER is a number, or empty for root in a user namespace. Only 0 has
// capabilities. The type "bind" takes the mounts below SOURCE along. The tests do this thousands of times, so
// it is one process.
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OWN_FAILURE = 125,
    WORDS_OF_A_MOUNT = 4
};

static void must(int result, const char *what)
{
    if (result < 0)
        err(OWN_FAILURE, "%s", what);
}

static void map_to_root(const char *path, unsigned id)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    must(dprintf(file, "0 %u 1", id), path);
}

static void enter_user_namespace(void)
{
    unsigned user = geteuid();
    unsigned group = getegid();
    must(unshare(CLONE_NEWUSER), "unshare");
    must(dprintf(open("/proc/self/setgroups", O_WRONLY | O_CLOEXEC), "deny"), "setgroups");
    map_to_root("/proc/self/uid_map", user);
    map_to_root("/proc/self/gid_map", group);
}

// A failure shows in the mount that follows.
static void make_directories(char *path)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    mkdir(path, 0755);
}

// Without them file modes count, as they do for an ordinary user.
static void drop_capabilities(void)
{
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0;)
        capability++;
    must(errno == EINVAL ? 0 : -1, "capabilities");
}

int main(int count, char **words)
{
    if (count < 4)
        errx(OWN_FAILURE, "too few arguments");
    const char *user = words[1];
    if (!*user)
        enter_user_namespace();
    must(unshare(CLONE_NEWNS), "unshare");
    must(mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL), "/");
    must(mount("volatile", "volatile", "tmpfs", 0, "mode=755"), "volatile");
    must(mkdir("volatile/upper", 0755), "upper");
    must(mkdir("volatile/work", 0755), "work");
    for (words += 2; strcmp(*words, "--") != 0; words += WORDS_OF_A_MOUNT) {
        make_directories(words[1]);
        unsigned long flags = strcmp(words[2], "bind") == 0 ? MS_BIND | MS_REC : 0;
        must(mount(words[0], words[1], words[2], flags, words[3]), words[1]);
    }
    must(chroot("merged"), "chroot");
    must(chdir("/"), "chdir");

    if (strcmp(user, "0") != 0)
        drop_capabilities();
    if (*user) {
        unsigned id = (unsigned)strtoul(user, NULL, 10);
        must(setgroups(0, NULL), "setgroups");
        must(setgid(id), "setgid");
        must(setuid(id), "setuid");
    }
    execvp(words[1], words + 1);
    err(OWN_FAILURE, "%s", words[1]);
}
