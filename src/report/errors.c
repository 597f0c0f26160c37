#include "report/errors.h"

#include "base/text.h"

#include <assert.h>

#define BLANKS " \t\r\n"
#define PUNCTUATION BLANKS "\"'`()[]{}<>,;:=#/\\"

static struct shim_strings words_of(struct shim_arena *arena, const char *text, const char *separators)
{
    struct shim_strings words = {0};
    struct shim_strings parts = shim_split(arena, text, separators);
    FOR_EACH (const char, part, parts) {
        size_t length = strlen(part);
        while (length && part[length - 1] == '.')
            length--;
        if (length)
            shim_push(arena, &words, shim_copy_part(arena, part, length));
    }
    return words;
}

// A traceback is full of line numbers and exit statuses. So a number counts only by itself, or after a word
// such as "error", and in a longer text only where that speaks of CUDA.
static bool has_code(const struct shim_strings *words, const char *codes)
{
    enum {
        SHORT = 4
    };
    bool is_about_cuda = words->count <= SHORT;
    bool has_it = words->count == 1 && shim_match(codes, words->items[0]);
    FOR_EACH (const char, word, *words) {
        is_about_cuda |= shim_match("*cuda*|*gpu*|*nvidia*|cuinit|curesult", word);
        has_it |= word_at && shim_match(codes, word) &&
                  shim_match("*error|*error_t|err|code|status|failure|result|curesult|returned|gives",
                             words->items[word_at - 1]) &&
                  (word_at < 2 || !shim_match("exit|exited", words->items[word_at - 2]));
    }
    return has_it && is_about_cuda;
}

// Without a terminal's colours, and with a no-break space as a plain one.
static const char *plain(struct shim_arena *arena, const char *text)
{
    char *copy = shim_alloc(arena, strlen(text) + 1);
    char *end = copy;
    for (const char *at = shim_replace(arena, text, "\xc2\xa0", " "); *at; at++) {
        size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        if (length && at[length])
            at += length;
        else if ((unsigned char)*at < 0x80)
            *end++ = *at;
    }
    *end = 0;
    return copy;
}

struct known_errors_list errors_in(struct shim_arena *arena, const char *text)
{
    struct known_errors_list errors = {0};
    const char *lower = shim_lower_case(arena, plain(arena, text));
    struct shim_strings words = words_of(arena, lower, PUNCTUATION);
    // A terminal wraps lines anywhere, and a name may stand in quotes or brackets.
    struct shim_strings phrases = shim_split(arena, lower, BLANKS);
    struct shim_strings kept = {0};
    FOR_EACH (const char, phrase, phrases)
        if (*phrase)
            shim_push(arena, &kept, phrase);
    const char *flat =
        shim_format(arena, "%s \n%s \n%s ", shim_join(arena, &kept, " "), shim_join(arena, &words, " "),
                    shim_replace(arena, shim_replace(arena, lower, "\r", ""), "\n", ""));
    for (const struct known_error *error = known_errors; error < known_errors + known_error_count; error++)
        if ((has_code(&words, error->codes) || shim_match(error->signs, flat)) &&
            (error->when != WHEN_LIBRARY || libraries_in(arena, text).count))
            shim_push(arena, &errors, error);
    return errors;
}

struct shim_names libraries_in(struct shim_arena *arena, const char *text)
{
    enum {
        MOST_NAMES = 16
    };
    struct shim_names names = {0};
    struct shim_strings seen = {0};
    struct shim_strings words = words_of(arena, plain(arena, text), PUNCTUATION);
    FOR_EACH (const char, word, words) {
        struct shim_name name;
        if (names.count < MOST_NAMES && shim_name_parse(arena, word, &name) &&
            !(name.library->traits & (SHIM_THE_DRIVER | SHIM_FULLY_REPLACED)) &&
            shim_push_new(arena, &seen, word))
            shim_push(arena, &names, KEEP(arena, struct shim_name, &name));
    }
    return names;
}

const struct known_error *error_for(enum problem_kind kind)
{
    const struct known_error *error = known_errors;
    while (!shim_match(error->kinds, kind_name(kind))) {
        error++;
        assert(error < known_errors + known_error_count);
    }
    return error;
}

const char *headline_for(struct shim_arena *arena, const struct known_error *error)
{
    const char *text = shim_replace(arena, error->cause, "`", "");
    bool is_plain_word = text[0] >= 'A' && text[0] <= 'Z' && (text[1] < 'A' || text[1] > 'Z');
    return shim_format(arena, "%c%.*s", is_plain_word ? text[0] - 'A' + 'a' : text[0], (int)strlen(text) - 2,
                       text + 1);
}

struct problem problem_for(struct shim_arena *arena, enum problem_kind kind)
{
    const struct known_error *error = error_for(kind);
    return (struct problem){kind, .headline = headline_for(arena, error), .fix = error->fix};
}
