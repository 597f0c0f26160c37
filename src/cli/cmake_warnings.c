#include "cli/cmake_warnings.h"

#include "cli/command.h"
#include "inputs/text_file.h"
#include "report/builds/warnings.h"

#include <stdio.h>
#include <stdlib.h>

int print_cmake_warnings(char **arguments)
{
    if (!arguments[0] || !arguments[1] || arguments[2])
        fail_usage(CMAKE_WARNINGS_OPTION " is for cudashim's own CMake files");
    struct shim_strings facts;
    if (!read_lines(memory, arguments[1], &facts))
        fail(shim_format(memory, "cannot read '%s': it is unreadable, not text, or too large", arguments[1]));
    struct builds builds = builds_in_facts(memory, arguments[0], &facts);
    FOR_EACH (const struct build, build, builds) {
        struct shim_strings warnings = warnings_about(build);
        FOR_EACH (const char, warning, warnings)
            printf("%s\n", warning);
    }
    // So that silence is never taken for a sound configuration.
    printf("checked\n");
    return EXIT_SUCCESS;
}
