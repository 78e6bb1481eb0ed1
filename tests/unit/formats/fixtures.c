#include "tests/unit/formats/fixtures.h"

#include <fcntl.h>

size_t random_below(size_t bound)
{
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % bound;
}

char *random_text(size_t size, const char *alphabet)
{
    char *text = xcalloc(1, size + 1);
    for (size_t i = 0, letters = strlen(alphabet); i < size; i++)
        text[i] = alphabet[random_below(letters)];
    return text;
}

void put_bytes(const char *path, const void *data, size_t size)
{
    struct error err;
    AUTO_FREE char *folder = path_parent(path);
    assert_ok(folder_make(folder, 0777, &err));
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    assert_int_equal(fd_write_all(fd, data, size), 0);
}

void put_text(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}

void put_sparse(const char *path, int64_t size)
{
    put_text(path, "");
    assert_int_equal(truncate(path, size), 0);
}

struct conf *conf_with(const char *settings)
{
    struct error err;
    struct conf *conf = conf_new();
    AUTO_STRINGS struct strings pairs = {0};
    strings_add_split(&pairs, settings, ' ');
    for (size_t i = 0; i < pairs.count; i++)
        assert_ok(conf_assign(conf, pairs.items[i], (struct conf_source){.name = "test"}, &err));
    return conf;
}

struct job_spec *spec_with(const char *input, const char *output, const char *settings)
{
    AUTO(conf) *conf = conf_with(settings);
    struct job_spec *spec = job_spec_new("test", conf);
    job_spec_add_input(spec, input, INPUT_TEXT, 0);
    spec->output = xstrdup(output);
    return spec;
}

void assert_folder_holds(const char *folder, const char *names)
{
    struct error err;
    AUTO_STRINGS struct strings found = {0};
    assert_ok(folder_list(folder, &found, &err));
    AUTO_FREE char *joined = strings_join(&found, " ");
    assert_string_equal(joined, names);
}

void assert_file_holds(const char *path, const char *text)
{
    struct error err;
    AUTO_FREE char *found = file_read(path, SIZE_MAX, NULL, &err);
    assert_string_equal(found ? found : err.text, text);
}
