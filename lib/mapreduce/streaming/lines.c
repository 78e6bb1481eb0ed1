#include "mapreduce/streaming/lines.h"

#include "formats/line_ends.h"

enum {
    BATCH_LINES = 512
};

void line_splitter_add(struct line_splitter *splitter, size_t size)
{
    struct buffer *text = &splitter->text;
    const char *line = text->data, *scanned = text->data + text->size, *end = scanned + size;
    bool follows_cr = splitter->follows_cr;
    for (size_t found = BATCH_LINES; found == BATCH_LINES;) {
        uint32_t ends[BATCH_LINES + LINE_ENDS_BLOCK];
        struct slice lines[BATCH_LINES];
        size_t count = 0;
        found = line_ends_find(scanned, (uint32_t)(end - scanned), ends, BATCH_LINES);
        for (size_t i = 0; i < found; i++) {
            const char *ending = scanned + ends[i];
            if (LIKELY(!follows_cr) || ending > line || *ending == '\r')
                lines[count++] = (struct slice){line, (size_t)(ending - line)};
            follows_cr = *ending == '\r';
            line = ending + 1;
        }
        scanned = line;
        splitter->take(splitter->arg, lines, count);
    }
    splitter->follows_cr = follows_cr;
    text->size = (size_t)(end - line);
    if (line > text->data)
        memmove(text->data, line, text->size);
}

void line_splitter_finish(struct line_splitter *splitter)
{
    if (splitter->text.size > 0)
        splitter->take(splitter->arg, &(struct slice){splitter->text.data, splitter->text.size}, 1);
    splitter->text.size = 0;
    splitter->follows_cr = false;
}
