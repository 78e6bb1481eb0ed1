#include "mapreduce/api/library.h"

#include <dlfcn.h>

#include "base/files.h"
#include "mapreduce/api/values.h"
#include "mapreduce/record/types.h"

static uint32_t abi_version_of(const struct mr_library_ *library)
{
    if (library->abi_version != MR_ABI_VERSION)
        return library->abi_version;
    for (const struct mr_entry_ *entry = library->entries; entry; entry = entry->next)
        if (entry->abi_version != MR_ABI_VERSION)
            return entry->abi_version;
    return MR_ABI_VERSION;
}

const struct mr_library_ *library_load(const char *path, const char *label, struct error *err)
{
    AUTO_FREE char *absolute = path_absolute(path); /* or dlopen would search for it */
    void *handle = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        error_format(err, ERR_INVALID, "cannot load %s: %s", label, dlerror());
        return NULL;
    }
    struct mr_library_ *library = dlsym(handle, "mr_library_");
    if (library && abi_version_of(library) != MR_ABI_VERSION) {
        error_format(err, ERR_INVALID,
                     "%s was built for job ABI version %u, but this Bobbin has version %u; "
                     "compile it again",
                     label, abi_version_of(library), MR_ABI_VERSION);
        return NULL;
    }
    if (!library || !library->entries) {
        error_format(err, ERR_INVALID, "%s defines no job; include <mr/job.h> and use MR_JOB",
                     label);
        return NULL;
    }
    library->engine = &value_calls;
    return library;
}

const struct mr_entry_ *library_find(const struct mr_library_ *library, const char *name)
{
    const struct mr_entry_ *entry = library->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

static const char *fault_of(const struct mr_job *job)
{
    if (!type_is_valid(job->key) || !type_is_valid(job->value))
        return ".key and .value must each be a type such as MR_TEXT, or an MR_TUPLE of up to eight";
    if (job->format > MR_SEQUENCE_AS_TEXT)
        return ".format must be a format such as MR_LINES";
    if (job->output_format > MR_MAP_FILES)
        return ".output_format must be a format such as MR_SEQUENCE_FILES";
    if (job->group_fields > type_field_count(job->key))
        return ".group_fields is more than the key has";
    if (job->group_fields && job->same_group)
        return "it may have .group_fields or .same_group, but not both";
    if (job->total_order && job->partition)
        return "it may have .total_order or .partition, but not both";
    if (job->total_order && (job->same_group || (job->group_fields && job->compare)))
        return ".total_order could divide the groups that its own functions define";
    if (job->map_only && (job->reduce || job->combine))
        return "it is .map_only, so its .reduce or .combine would never run";
    if (job->map_only && job->total_order)
        return "it is .map_only, so nothing would sort for its .total_order";
    return NULL;
}

static void pass_through(mr_task *task, mr_value key, mr_value value)
{
    mr_emit(task, key, value);
}

int library_read_job(const struct mr_entry_ *entry, struct mr_job *job, struct error *err)
{
    *job = *entry->job;
    job->map = job->map ? job->map : pass_through;
    job->key = job->key ? job->key : MR_TEXT;
    job->value = job->value ? job->value : MR_TEXT;
    const char *fault = fault_of(job);
    return fault ? error_set(err, ERR_INVALID, "job %s: %s", entry->name, fault) : 0;
}

mr_map_fn *job_mapper(const struct mr_job *job, int number)
{
    if (number < 0 || number > MR_MAX_OTHER_MAPS)
        return NULL;
    return number == 0 ? job->map : job->other_maps[number - 1];
}
