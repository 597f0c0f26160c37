#include "base/command_line.h"
#include "scratch.h"

static const char *values_of(const char *line)
{
    struct shim_strings values = {0};
    struct arguments arguments = split_command_line(arena, line);
    FOR_EACH (const struct argument, argument, arguments)
        shim_push(arena, &values, argument->value);
    return shim_join(arena, &values, "|");
}

Test(command_line, backslashes_count_only_before_a_quote)
{
    cr_expect_str_eq(values_of("app a\\\\b \"c d\\\\\" e\\\"f"), "app|a\\\\b|c d\\|e\"f");
    cr_expect_str_eq(values_of("app \"a\"\"b\"\t\"\" \"open end"), "app|a\"b||open end");
}

Test(command_line, the_programs_name_has_no_escapes)
{
    cr_expect_str_eq(values_of("\"C:\\my tools\\\"app x"), "C:\\my tools\\app|x");
}

Test(command_line, quoting_keeps_a_last_backslash)
{
    cr_expect_str_eq(quote_argument(arena, "C:\\a \"b\"\\"), "\"C:\\a \\\"b\\\"\\\\\"");
}
