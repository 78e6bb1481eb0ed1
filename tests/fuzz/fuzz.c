#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "base/files.h"

unsigned fuzz_take_byte(struct fuzz_input *input)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return *input->data++;
}

char *fuzz_take_text(struct fuzz_input *input)
{
    char *text = xstrndup((const char *)input->data, input->size);
    input->data += strlen(text);
    input->size -= strlen(text);
    fuzz_take_byte(input);
    return text;
}

static char scratch[] = "/dev/shm/bobbin-fuzz-XXXXXX";

static void remove_scratch(void)
{
    tree_remove(scratch, &(struct error){0});
}

char *fuzz_file(const char *name, const void *data, size_t size)
{
    static bool is_made;
    if (!is_made && (!mkdtemp(scratch) || atexit(remove_scratch) != 0))
        abort();
    is_made = true;
    struct error err;
    char *path = path_join(scratch, name);
    AUTO_FREE char *folder = path_parent(path);
    if (folder_make(folder, 0700, &err) < 0 ||
        file_replace(path, data, size, 0600, UNSYNCED, &err) < 0)
        abort();
    return path;
}
