#include "inputs/build_rules.h"

#include "base/text.h"
#include "inputs/cmake_cache.h"

#define MICROSOFTS_L "-LIBPATH:"

static const struct {
    const char *name;
    unsigned oldest;
} torch_names[] = {{"kepler*", 35}, {"maxwell*", 50}, {"pascal*", 60}, {"volta*", 70}};

void add_architecture(struct architectures *architectures, unsigned number)
{
    enum {
        FIRST_EVER = 10
    };
    if (number >= FIRST_EVER && number < ARCHITECTURE_LIMIT)
        architectures->any = architectures->named[number] = true;
}

void add_architectures_in_flags(struct architectures *architectures, const char *flags)
{
    static const char *const prefixes[] = {"compute_", "sm_"};
    for (size_t i = 0; flags && i < COUNT(prefixes); i++)
        for (const char *at = flags; (at = strstr(at, prefixes[i])) != NULL; at++)
            if (at == flags || strchr(" =,;>[\"", at[-1]))
                add_architecture(architectures, shim_leading_number(at + strlen(prefixes[i])));
}

void add_architectures_in_list(struct shim_arena *arena, struct architectures *architectures,
                               const char *list)
{
    struct shim_strings items = shim_split(arena, list, "; ,");
    FOR_EACH (const char, item, items) {
        const char *dot = strchr(item, '.');
        unsigned number = shim_leading_number(item);
        add_architecture(architectures,
                         dot ? number * PER_GENERATION + shim_leading_number(dot + 1) : number);
        for (size_t i = 0; i < COUNT(torch_names); i++)
            if (matches_any_case(arena, torch_names[i].name, item))
                add_architecture(architectures, torch_names[i].oldest);
    }
}

static struct link_step *add_link_step(struct build_rules *rules, const char *file, const char *target)
{
    struct link_step *step = shim_alloc(rules->arena, sizeof *step);
    if (step) {
        *step = (struct link_step){target, .file = file};
        shim_push(rules->arena, &rules->links, step);
    }
    return step;
}

static const char *stem_of(struct shim_arena *arena, const char *path)
{
    const char *name = shim_base_name(path);
    const char *dot = strrchr(name, '.');
    return dot ? shim_copy_part(arena, name, (size_t)(dot - name)) : name;
}

// Double quotes keep a word together. A backslash is a Windows path's, and escapes nothing.
static void add_words(struct shim_arena *arena, struct link_step *step, const char *text,
                      const char *separators)
{
    char *word = step ? shim_alloc(arena, strlen(text) + 1) : NULL;
    for (bool after_option = false; word && *(text += strspn(text, separators));) {
        size_t length = 0;
        for (bool in_quotes = false; *text && (in_quotes || !strchr(separators, *text)); text++) {
            if (*text == '"')
                in_quotes = !in_quotes;
            else
                word[length++] = (char)(*text == '\\' ? '/' : *text);
        }
        word[length] = '\0';
        if (shim_starts_with_any_case(word, MICROSOFTS_L))
            shim_push(arena, &step->words, shim_format(arena, "-L%s", word + strlen(MICROSOFTS_L)));
        else if (after_option)
            shim_push(arena, &step->words, shim_format(arena, "-L%s", word));
        else if (shim_match("-L*|*cuda*|*CUDA*|*nvToolsExt*|*NVTOOLSEXT*", word))
            shim_push(arena, &step->words, shim_copy(arena, word));
        after_option = shim_equal(word, "-L");
    }
}

void parse_ninja(struct build_rules *rules, const char *file, const struct shim_strings *lines)
{
    struct shim_arena *arena = rules->arena;
    struct link_step *step = NULL;
    FOR_EACH (const char, line, *lines) {
        if (shim_starts_with(line, "build ")) {
            const char *output = line + strlen("build ");
            bool links = strstr(line, "_LINKER__") && !strstr(line, "_DEVICE_LINKER__");
            step = links ? add_link_step(rules, file, shim_copy_part(arena, output, strcspn(output, ": ")))
                         : NULL;
        } else if (shim_match("LINK_LIBRARIES = *|LINK_PATH = *|LINK_FLAGS = *", line)) {
            add_words(arena, step, shim_replace(arena, shim_replace(arena, line, "\\$$", "$"), "$$", "$"),
                      " ");
        } else if (shim_starts_with(line, "FLAGS = ")) {
            add_architectures_in_flags(&rules->architectures, line);
        }
    }
}

// Each configuration has a list of its own, and is a link of its own.
void parse_vcxproj(struct build_rules *rules, const char *file, const struct shim_strings *lines)
{
    static const char libraries[] = "<AdditionalDependencies>";
    static const char directories[] = "<AdditionalLibraryDirectories>";
    struct shim_arena *arena = rules->arena;
    struct link_step *step = NULL;
    FOR_EACH (const char, line, *lines) {
        const char *list = strstr(line, libraries);
        if (list) {
            step = add_link_step(rules, file, stem_of(arena, file));
            add_words(arena, step, list + strlen(libraries), ";<");
        }
        if (shim_starts_with(line, directories))
            add_words(arena, step,
                      shim_format(arena, "-L%s", shim_replace(arena, line + strlen(directories), ";", ";-L")),
                      ";<");
        if (shim_match("<CodeGeneration*|<AdditionalOptions*", line))
            add_architectures_in_flags(&rules->architectures, line);
    }
}

void parse_link_command(struct build_rules *rules, const char *file, const struct shim_strings *lines)
{
    struct shim_arena *arena = rules->arena;
    struct link_step *step = add_link_step(rules, file, stem_of(arena, shim_directory_of(arena, file)));
    FOR_EACH (const char, line, *lines)
        add_words(arena, step, shim_replace(arena, line, "\\$", "$"), " \t");
}

void parse_link_setting(struct build_rules *rules, const char *file, const char *key, const char *value)
{
    if (value)
        add_words(rules->arena, add_link_step(rules, file, key), value, strchr(value, ';') ? ";" : " ");
}
