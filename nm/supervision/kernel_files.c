#include "nm/supervision/kernel_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
};

char *kernel_read(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct error ignored;
    return file_read(path, MAX_FILE_BYTES, NULL, &ignored);
}

char *kernel_read_process(pid_t pid, const char *name)
{
    AUTO_FREE char *folder = xformat("/proc/%d", pid);
    return kernel_read(folder, name);
}

int kernel_write(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

int64_t kernel_field(const char *text, const char *label)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (text_starts_with(line, label))
            return strtoll(line + strlen(label), NULL, 10);
    }
    return 0;
}
