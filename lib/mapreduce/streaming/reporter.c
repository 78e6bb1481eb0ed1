#include "mapreduce/streaming/reporter.h"

#include "base/text.h"

static char *cut_short(char *text, size_t limit)
{
    if (strlen(text) <= limit)
        return text;
    while (limit > 0 && (text[limit] & 0xc0) == 0x80)
        limit--;
    text[limit] = '\0';
    return text;
}

/* GROUP,NAME,AMOUNT */
static bool count(struct task_status *status, const char *report)
{
    AUTO_FREE char *trimmed = text_trim(report);
    char *rest = trimmed, *group = strsep(&rest, ","), *name = strsep(&rest, ",");
    int64_t amount;
    if (!rest || !text_to_int(rest + (*rest == '+'), INT64_MIN, INT64_MAX, &amount))
        return false;
    /* The count may escape, past what this scope would free. */
    struct user_counter counter;
    strcpy(counter.group, cut_short(group, MAX_GROUP_NAME));
    strcpy(counter.name, cut_short(name, MAX_COUNTER_NAME));
    free(TAKE(trimmed));
    status_count(status, counter.group, counter.name, amount);
    return true;
}

static bool obey(struct task_status *status, const char *report)
{
    if (text_starts_with(report, "counter:"))
        return count(status, report + strlen("counter:"));
    if (!text_starts_with(report, "status:"))
        return false;
    AUTO_FREE char *message = text_trim(report + strlen("status:"));
    strcpy(status->message, cut_short(message, MAX_MESSAGE));
    return true;
}

static void end_line(struct reporter *reporter)
{
    size_t size = reporter->size, prefix_size = strlen(reporter->prefix);
    reporter->line[size] = '\0';
    reporter->size = 0;
    reporter->is_in_log_line = false;
    if (size < prefix_size)
        fwrite(reporter->line, 1, size, reporter->log);
    else if (!obey(reporter->status, reporter->line + prefix_size))
        fprintf(reporter->log,
                "mr: warning: expected %scounter:GROUP,NAME,AMOUNT or %sstatus:TEXT, not %.*s\n",
                reporter->prefix, reporter->prefix, (int)strcspn(reporter->line, "\n"),
                reporter->line);
}

/* `piece` lies within one line. */
static void add_piece(struct reporter *reporter, struct slice piece)
{
    size_t held = reporter->size, prefix_size = strlen(reporter->prefix);
    if (!reporter->is_in_log_line && held < prefix_size &&
        memcmp(piece.data, reporter->prefix + held, MIN(piece.size, prefix_size - held)) != 0) {
        fwrite(reporter->line, 1, held, reporter->log);
        reporter->size = 0;
        reporter->is_in_log_line = true;
    }
    if (reporter->is_in_log_line) {
        fwrite(piece.data, 1, piece.size, reporter->log);
    } else {
        reporter->size = MIN(held + piece.size, MAX_REPORT);
        memcpy(reporter->line + held, piece.data, reporter->size - held);
    }
}

void reporter_add(struct reporter *reporter, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        struct slice piece = {bytes, (size_t)((newline ? newline + 1 : end) - bytes)};
        add_piece(reporter, piece);
        if (newline && reporter->is_in_log_line)
            reporter->is_in_log_line = false;
        else if (newline)
            end_line(reporter);
        bytes += piece.size;
    }
    fflush(reporter->log);
}

void reporter_finish(struct reporter *reporter)
{
    if (reporter->is_in_log_line || reporter->size > 0)
        reporter_add(reporter, "\n", 1);
}
