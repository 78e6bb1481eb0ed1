/* Lists the matches of a regular expression, commonest first. One job counts them, and a second
 * sorts the counts. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <mr/job.h>
#include <pcre2.h>

static pcre2_code *regex;
static pcre2_match_data *match;

static void compile(const char *pattern)
{
    int code;
    size_t offset;
    regex = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
    if (!regex) {
        PCRE2_UCHAR why[128];
        pcre2_get_error_message(code, why, sizeof why);
        mr_fail("%s is not a regular expression: %s at byte %zu", pattern, why, offset);
    }
}

static void setup(mr_task *task)
{
    compile(mr_setting(task, "mapreduce.mapper.regex", ""));
    pcre2_jit_compile(regex, PCRE2_JIT_COMPLETE);
    match = pcre2_match_data_create_from_pattern(regex, NULL);
}

static void cleanup(mr_task *task)
{
    pcre2_match_data_free(match);
    pcre2_code_free(regex);
}

static bool find(mr_value line, size_t from)
{
    PCRE2_SPTR text = (PCRE2_SPTR)line.data;
    int result = pcre2_match(regex, text, line.size, from, PCRE2_NOTEMPTY, match, NULL);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter has the whole heap */
        result =
            pcre2_match(regex, text, line.size, from, PCRE2_NOTEMPTY | PCRE2_NO_JIT, match, NULL);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        mr_fail("the regular expression is too costly for this line (PCRE2 error %d)", result);
    return result > 0;
}

static void search(mr_task *task, mr_value offset, mr_value line)
{
    const size_t *span = pcre2_get_ovector_pointer(match);
    for (size_t from = 0; from < line.size && find(line, from); from = span[1])
        mr_emit(task, mr_slice(line, span[0], span[1] - span[0]), mr_long(1));
}

static void count(mr_task *task, mr_value text, mr_values *counts)
{
    mr_emit(task, mr_long(mr_total(counts)), text);
}

static void rank(mr_task *task, mr_value digits, mr_value text)
{
    int64_t total;
    if (!mr_parse_long(digits, &total))
        mr_fail("a match holds a line break");
    mr_emit(task, mr_long(total), text);
}

MR_STEP(grep_search, .map_setup = setup, .map = search, .map_cleanup = cleanup, .combine = mr_sum,
        .reduce = count, .key = MR_TEXT, .value = MR_LONG);
MR_STEP(grep_sort, .format = MR_KEY_VALUE, .map = rank, .key = MR_DESCENDING(MR_LONG),
        .value = MR_TEXT, .total_order = true);

static void drive(mr_driver *driver, int argc, char **argv)
{
    mr_plan *first = mr_new_plan(driver, "grep_search");
    mr_plan *second = mr_new_plan(driver, "grep_sort");
    mr_paths(first, argc - 1, argv);
    compile(argv[argc - 1]); /* to refuse a bad one now */
    pcre2_code_free(regex);
    mr_set(first, "mapreduce.mapper.regex", "%s", argv[argc - 1]);
    mr_chain(first, second);
    mr_run(first);
    mr_run(second);
}

MR_DRIVER(
    grep, drive, .usage = "IN... OUT REGEX",
    .summary = "Lists the matches of a Perl-style expression by frequency",
    .help = "Reads lines, and writes count<TAB>match, commonest first. A REGEX that begins with -\n"
            "goes after --.");
