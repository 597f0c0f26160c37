// Lines for the user to paste. Checks write each one for sh, whatever the system: a command made of pasted()
// words, with a "  # remark" if need be, or commented() advice. It is put into the system's shell when it is
// printed. So a line that may be for Windows has no pipe, redirection or variable.
#ifndef REPORT_PASTING_H
#define REPORT_PASTING_H

#include "finder/systems.h"

// A word of a command.
const char *pasted(struct shim_arena *arena, const char *word);
const char *pasted_words(struct shim_arena *arena, const struct shim_strings *words);
// Advice that is no command, in a form that is safe to paste.
const char *commented(struct shim_arena *arena, const char *text);
// The advice of a commented() line; any other line as it is.
const char *uncommented(const char *line);
// Has the shell evaluate what a `cudashim env` command prints.
const char *evaluated(struct shim_arena *arena, const char *command);

struct spelling {
    const char *line;          // for sh, or on Windows for cmd.exe
    const char *remark;        // NULL if there is none, or if the line holds it
    const char *in_powershell; // NULL unless PowerShell needs another line
};
struct spelling spelling_for(struct shim_arena *arena, const struct system *system, const char *line);
// A command, or some options, that a sentence is to quote: " -T 'cuda=C:/a b'" gives " -T "cuda=C:/a b"".
const char *in_shell_of(struct shim_arena *arena, const struct system *system, const char *words);

#endif
