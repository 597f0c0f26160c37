#include "report/pasting.h"

#include "base/cmd.h"
#include "base/shells.h"
#include "base/text.h"

#define COMMENT "# "
#define BEFORE_EVALUATED "eval \"$("
#define AFTER_EVALUATED ")\""
// Unlike `for /f`, this is written alike at the prompt and in a batch file.
#define BATCH_FILE "\"%TEMP%\\cudashim-env.cmd\""

// A command line for sh, taken apart.
struct parts {
    struct shim_strings words;
    const char *remark;
    bool is_evaluated;
};

const char *pasted(struct shim_arena *arena, const char *word)
{
    return quoted(arena, shell_named("sh"), word);
}

const char *pasted_words(struct shim_arena *arena, const struct shim_strings *words)
{
    struct shim_strings all = {0};
    FOR_EACH (const char, word, *words)
        shim_push(arena, &all, pasted(arena, word));
    return shim_join(arena, &all, " ");
}

const char *commented(struct shim_arena *arena, const char *text)
{
    return shim_format(arena, COMMENT "%s", printable(arena, text, false));
}

const char *uncommented(const char *line)
{
    return shim_starts_with(line, COMMENT) ? line + strlen(COMMENT) : line;
}

const char *evaluated(struct shim_arena *arena, const char *command)
{
    return shim_format(arena, BEFORE_EVALUATED "%s" AFTER_EVALUATED, command);
}

// A terminal would act on control characters, or lose them. They are always inside a word's quotes.
static const char *for_sh(struct shim_arena *arena, const char *line)
{
    for (int control = 1; control < ' '; control++)
        if (control != '\n' && strchr(line, control))
            line = shim_replace(arena, line, shim_format(arena, "%c", control),
                                shim_format(arena, "'\"$(printf '\\%03o')\"'", (unsigned)control));
    return line;
}

static struct parts parts_of(struct shim_arena *arena, const char *line)
{
    const char *end = line;
    for (bool in_quotes = false; *end && (in_quotes || !shim_starts_with(end, "  " COMMENT)); end++) {
        in_quotes ^= *end == '\'';
        end += !in_quotes && *end == '\\' && end[1];
    }
    struct parts parts = {.remark = *end ? end + strlen("  " COMMENT) : NULL,
                          .is_evaluated = shim_starts_with(line, BEFORE_EVALUATED)};
    if (parts.is_evaluated) {
        line += strlen(BEFORE_EVALUATED);
        end -= strlen(AFTER_EVALUATED);
    }
    parts.words = unquoted_words(arena, shim_copy_part(arena, line, (size_t)(end - line)));
    return parts;
}

static bool renames(const struct parts *parts)
{
    return shim_equal(parts->words.items[0], "ren");
}

// The second word of an evaluated command is `env`, which has to be told the shell.
static const char *joined(struct shim_arena *arena, const struct parts *parts, struct shim_strings *words,
                          const char *shell, const char *evaluation)
{
    if (parts->is_evaluated) {
        words->items[1] = shim_format(arena, "%s --shell %s", words->items[1], shell);
        shim_push(arena, words, evaluation);
    }
    return shim_join(arena, words, " ");
}

static const char *for_cmd(struct shim_arena *arena, const struct parts *parts)
{
    struct shim_strings words = {0};
    FOR_EACH (const char, word, parts->words) {
        // Where cmd.exe reads a path itself, a slash starts an option.
        bool is_for_cmd_itself = word_at ? renames(parts) : *word != '-';
        shim_push(arena, &words,
                  quoted_for_cmd(arena, is_for_cmd_itself ? shim_replace(arena, word, "/", "\\") : word));
    }
    return joined(arena, parts, &words, "cmd", "> " BATCH_FILE " && call " BATCH_FILE);
}

static const char *for_powershell(struct shim_arena *arena, const struct parts *parts)
{
    struct shim_strings words = {0};
    FOR_EACH (const char, word, parts->words)
        shim_push(arena, &words, quoted(arena, shell_named("powershell"), word));
    if (renames(parts))
        words.items[0] = "Rename-Item -LiteralPath";
    else if (*words.items[0] == '\'')
        words.items[0] = shim_format(arena, "& %s", words.items[0]);
    return joined(arena, parts, &words, "powershell", "| Out-String | Invoke-Expression");
}

static bool suits_powershell_too(const struct parts *parts, const char *line)
{
    FOR_EACH (const char, word, parts->words)
        if (!is_alike_in_powershell(word))
            return false;
    return !parts->is_evaluated && !renames(parts) && *line != '"';
}

struct spelling spelling_for(struct shim_arena *arena, const struct system *system, const char *line)
{
    if (!system->pastes_into_cmd)
        return (struct spelling){.line = for_sh(arena, line)};
    // No name on Windows has a control character, and cmd.exe cannot be given one.
    const char *text = printable(arena, line, false);
    if (shim_starts_with(line, COMMENT) || !shim_equal(text, line))
        // With both signs, neither shell acts on the text.
        return (struct spelling){.line = shim_format(arena, "rem " COMMENT "%s", uncommented(text))};
    struct parts parts = parts_of(arena, line);
    if (!parts.words.count)
        return (struct spelling){.line = "", .remark = parts.remark};
    const char *in_cmd = for_cmd(arena, &parts);
    return (struct spelling){in_cmd, parts.remark,
                             suits_powershell_too(&parts, in_cmd) ? NULL : for_powershell(arena, &parts)};
}

const char *in_shell_of(struct shim_arena *arena, const struct system *system, const char *words)
{
    int spaces = (int)strspn(words, " ");
    return shim_format(arena, "%.*s%s", spaces, words, spelling_for(arena, system, words + spaces).line);
}
