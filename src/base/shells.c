#include "base/shells.h"

#include "base/text.h"

enum {
    MOST_ESCAPES = 5
};

// Everything goes between single quotes. Each command ends in ';', since `eval` may join the lines.
struct shell {
    const char *names;
    const char *before_name, *after_name;
    const char *refused;
    const char *escapes[MOST_ESCAPES][2];
};

static const struct shell shells[] = {
    {"sh|bash|dash|ksh|zsh", "export ", "=", "", {{"'", "'\\''"}}},
    {"csh|tcsh", "setenv ", " ", "\n", {{"'", "'\\''"}, {"!", "'\\!'"}}},
    {"fish", "set -gx ", " ", "", {{"\\", "\\\\"}, {"'", "\\'"}}},
    // PowerShell takes the typographic single quotes, U+2018 to U+201B, for quotes too.
    {"powershell|pwsh",
     "$env:",
     " = ",
     "",
     {{"'", "''"},
      {"\xe2\x80\x98", "\xe2\x80\x98\xe2\x80\x98"},
      {"\xe2\x80\x99", "\xe2\x80\x99\xe2\x80\x99"},
      {"\xe2\x80\x9a", "\xe2\x80\x9a\xe2\x80\x9a"},
      {"\xe2\x80\x9b", "\xe2\x80\x9b\xe2\x80\x9b"}}},
};

const struct shell *shell_named(const char *name)
{
    for (size_t i = 0; i < COUNT(shells); i++)
        if (shim_match(shells[i].names, name))
            return &shells[i];
    return NULL;
}

static const char *in_quotes(struct shim_arena *arena, const struct shell *shell, const char *text)
{
    for (size_t i = 0; i < MOST_ESCAPES && shell->escapes[i][0]; i++)
        text = shim_replace(arena, text, shell->escapes[i][0], shell->escapes[i][1]);
    return shim_format(arena, "'%s'", text);
}

// PowerShell on Windows reads a program's output in the console's code page, which few letters survive.
static const char *as_bytes(struct shim_arena *arena, const char *text)
{
    struct shim_strings bytes = {0};
    bool is_ascii = true;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        shim_push(arena, &bytes, shim_format(arena, "%u", *at));
        is_ascii &= *at < 0x80;
    }
    return is_ascii ? NULL
                    : shim_format(arena, "[Text.Encoding]::UTF8.GetString([byte[]](%s))",
                                  shim_join(arena, &bytes, ","));
}

const char *assignment(struct shim_arena *arena, const struct shell *shell, const char *name,
                       const char *value)
{
    if (strpbrk(value, shell->refused))
        return NULL;
    const char *bytes = shell == shell_named("powershell") ? as_bytes(arena, value) : NULL;
    return shim_format(arena, "%s%s%s%s;", shell->before_name, name, shell->after_name,
                       bytes ? bytes : in_quotes(arena, shell, value));
}

const char *quoted(struct shim_arena *arena, const struct shell *shell, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:";
    return *word && !word[strspn(word, plain)] ? word : in_quotes(arena, shell, word);
}

struct shim_strings unquoted_words(struct shim_arena *arena, const char *line)
{
    struct shim_strings words = {0};
    char *end = shim_alloc(arena, strlen(line) + 1);
    while (*(line += strspn(line, " ")) && !strchr("\r\n", *line)) {
        shim_push(arena, &words, end);
        for (bool in_quotes = false; *line && (in_quotes || !strchr(" \r\n", *line)); line++) {
            if (*line == '\'')
                in_quotes = !in_quotes;
            else
                *end++ = *(line += !in_quotes && *line == '\\' && line[1]);
        }
        end++;
    }
    return words;
}

const char *printable(struct shim_arena *arena, const char *text, bool keep_newlines)
{
    struct shim_strings parts = {0};
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at >= ' ' || (keep_newlines && *at == '\n'))
            continue;
        shim_push(arena, &parts, shim_format(arena, "%.*s\\x%02x", (int)(at - text), text, *at));
        text = at + 1;
    }
    shim_push(arena, &parts, text);
    return shim_join(arena, &parts, "");
}
