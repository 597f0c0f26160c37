#include "cli/command.h"

#include "cli/examining.h"
#include "cli/host.h"
#include "report/errors.h"

#include <stdlib.h>

// docs/limits.md states this.
enum {
    LONGEST_INPUT = 1 << 20
};

// A message is ASCII wherever it matters, so UTF-16 needs only its zeros left out.
static const char *standard_input(void)
{
    char *text = shim_alloc(memory, LONGEST_INPUT + 1);
    size_t size = fread(text, 1, LONGEST_INPUT + 1, stdin);
    if (ferror(stdin))
        fail("cannot read standard input; give the error as an argument");
    if (size > LONGEST_INPUT)
        fail("the text is longer than 1 MiB; give only its end, as with `tail -n 100`");
    char *end = text;
    for (size_t i = 0; i < size; i++)
        if (text[i])
            *end++ = text[i];
    *end = 0;
    return text;
}

static int explain(char **arguments)
{
    struct shim_strings words = parse_options(arguments, NULL, 0, true);
    const char *text = words.count ? shim_join(memory, &words, " ") : standard_input();
    if (!text[strspn(text, " \t\r\n")])
        fail_usage("no error given; name it, as in `cudashim explain 209`, or paste it into standard input");
    struct known_errors_list errors = errors_in(memory, text);
    if (!errors.count) {
        warn("this is no error that cudashim knows a cause of; `cudashim doctor PROGRAM` examines the "
             "program itself");
        return EXIT_PROBLEM;
    }
    struct report machine = {.arena = memory};
    examine_machine(&machine, &(struct target_machine){0});
    struct shim_names libraries = libraries_in(memory, text);
    host_write(stdout, explanation(&machine, &errors, &libraries, wants_colour()));
    return EXIT_SUCCESS;
}

const struct command explain_command = {
    "explain",
    explain,
    EXIT_USAGE,
    "[TEXT...]",
    "Say which causes of an error fit this machine",
    "TEXT is an error's number, such as 209, its name, or a message or traceback. With none, standard input "
    "is read.\n"
    "Exit status: 0 if it was explained, 1 if it is not known, 2 for bad usage.\n",
};
