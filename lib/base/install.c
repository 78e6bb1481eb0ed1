#include "base/install.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>

#include "base/files.h"
#include "base/text.h"

char *install_path(const char *relative)
{
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return xstrdup(relative);

    /* The program is PREFIX/bin/NAME or PREFIX/libexec/FOLDER/NAME. */
    char *folder = dirname(program);
    char *prefix = text_ends_with(folder, "/bin") ? dirname(folder) : dirname(dirname(folder));
    return path_join(prefix, relative);
}

char *install_helper(const char *name)
{
    AUTO_FREE char *folder = install_path("libexec/bobbin");
    return path_join(folder, name);
}

const void *install_load_module(const char *name, const char *symbol, struct error *err)
{
    AUTO_FREE char *file = xformat("%s.so", name);
    AUTO_FREE char *path = install_helper(file);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const void *found = module ? dlsym(module, symbol) : NULL;
    if (!found)
        error_format(err, ERR_FAILED, "Bobbin is not installed whole: %s", dlerror());
    return found;
}
