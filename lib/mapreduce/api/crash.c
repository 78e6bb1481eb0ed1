/* The heap may be what is broken, so the handler allocates nothing. */
#include "mapreduce/api/crash.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
    MAX_FRAMES = 12, /* users see the end of stderr, and the first frames matter most */
    STACK_BYTES = 64 * 1024,
    PATIENCE_SECONDS = 5,
};

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
static volatile sig_atomic_t caught;

/* dladdr knows only exported functions, and a job's are static, so this reads the file's own
 * symbol table. The mapping stays: the process is about to end. */
static const char *function_at(const char *path, uintptr_t offset)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    const char *file = mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED)
        return NULL;
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
        size_t count = table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof *symbols : 0;
        for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                offset - symbol->st_value < symbol->st_size)
                return file + sections[table->sh_link].sh_offset + symbol->st_name;
    }
    return NULL;
}

PRINTF_LIKE(1, 2)
static void say(const char *format, ...)
{
    char line[256];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (write(STDERR_FILENO, line, strlen(line)) < 0)
        return;
}

static void print_frame(int number, uintptr_t address)
{
    Dl_info object;
    struct link_map *map;
    if (!dladdr1((void *)address, &object, (void **)&map, RTLD_DL_LINKMAP)) {
        say("  #%d %#zx\n", number, (size_t)address);
        return;
    }
    uintptr_t offset = address - map->l_addr;
    const char *name = function_at(*map->l_name ? map->l_name : "/proc/self/exe", offset);
    name = name ? name : object.dli_sname;
    say("  #%d %.100s (%.100s+%#zx)\n", number, name ? name : "??", basename(object.dli_fname),
        (size_t)offset);
}

struct trace {
    uintptr_t printed[MAX_FRAMES];
    int count, depth;
};

/* Each place is shown once, so that an endless recursion leaves room for how it began. */
static void add_frame(struct trace *trace, uintptr_t address)
{
    int number = trace->depth++;
    for (int i = 0; i < trace->count; i++) {
        if (trace->printed[i] == address)
            return;
    }
    trace->printed[trace->count++] = address;
    print_frame(number, address);
}

static _Unwind_Reason_Code on_frame(struct _Unwind_Context *frame, void *arg)
{
    struct trace *trace = arg;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    /* Frames before the interrupted one are this handler's. Later ones hold return addresses. */
    if (address && (interrupted || trace->count > 0))
        add_frame(trace, address - !interrupted);
    return trace->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void on_fatal_signal(int number);

static const struct sigaction on_fatal = {.sa_handler = on_fatal_signal,
                                          .sa_flags = SA_ONSTACK | SA_NODEFER};

static void on_fatal_signal(int number)
{
    /* If the report itself crashes or hangs, the first signal still ends the process. */
    if (!caught) {
        caught = number;
        sigaction(SIGALRM, &on_fatal, NULL);
        alarm(PATIENCE_SECONDS);
        say("Crashed with %s. Backtrace:\n", text_signal(number).text);
        _Unwind_Backtrace(on_frame, &(struct trace){0});
    }
    signal(caught, SIG_DFL);
    raise(caught);
}

void crash_report_enable(void)
{
    static char stack[STACK_BYTES]; /* for when the job's own has overflowed */
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &on_fatal, NULL);
}
