// Where cudashim's own files are. The tree may have been moved, so the command works it out.
#ifndef APPLY_INSTALLATION_H
#define APPLY_INSTALLATION_H

struct installation {
    const char *command;
    const char
        *bundle; // its directory, if this is a bundle's own copy; then it has only the follower and stand-ins
    const char *prefix;
    const char *libraries;
    const char *headers; // with no other package's beside them
    const char *stand_ins;
    const char *templates;
    const char *inject_file; // for CMake
};

#endif
