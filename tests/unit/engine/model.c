#include "tests/unit/engine/model.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ALL_FIELDS = MR_MAX_FIELDS
};

static bool is_string(mr_type type)
{
    return (type & 7) == MR_TEXT || (type & 7) == MR_BYTES;
}

static mr_value as_text(const struct model_field *field)
{
    return mr_text(field->text, field->size);
}

static int compare_field(mr_type type, const struct model_field *a, const struct model_field *b)
{
    if (!is_string(type))
        return (a->number > b->number) - (a->number < b->number);
    int order = memcmp(a->text, b->text, a->size < b->size ? a->size : b->size);
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

static int compare_fields(mr_type type, const struct model_field *a, const struct model_field *b,
                          unsigned count)
{
    for (; type && count > 0; type >>= 4, a++, b++, count--) {
        int order = type & 8 ? compare_field(type, b, a) : compare_field(type, a, b);
        if (order)
            return order;
    }
    return 0;
}

static int compare_keys(const struct mr_job *job, const struct model_record *a,
                        const struct model_record *b)
{
    return job->compare ? job->compare(as_text(a->key), as_text(b->key))
                        : compare_fields(job->key, a->key, b->key, ALL_FIELDS);
}

static int compare_records(const void *first, const void *second, void *arg)
{
    const struct mr_job *job = arg;
    const struct model_record *a = first, *b = second;
    int order = compare_keys(job, a, b);
    order = order ? order : compare_fields(job->value, a->value, b->value, ALL_FIELDS);
    return order ? order : compare_fields(job->key, a->key, b->key, ALL_FIELDS);
}

static uint32_t hash_field(mr_type type, const struct model_field *field)
{
    uint32_t hash = is_string(type) ? 1 : (uint32_t)field->number;
    for (size_t i = 0; is_string(type) && i < field->size; i++)
        hash = hash * 31 + (uint32_t)(signed char)field->text[i];
    if ((type & 7) == MR_DOUBLE) {
        uint64_t bits;
        memcpy(&bits, &(double){(double)field->number / 2}, sizeof bits);
        hash = (uint32_t)bits;
    }
    return hash;
}

static int part_of(const struct mr_job *job, const struct model_record *record, int parts)
{
    if (job->total_order)
        return 0;
    if (job->partition)
        return job->partition(as_text(record->key), parts);
    uint32_t hash = 0;
    unsigned count = job->group_fields ? job->group_fields : ALL_FIELDS;
    for (unsigned i = 0; i < count && job->key >> 4 * i; i++)
        hash = hash * 31 + hash_field(job->key >> 4 * i, &record->key[i]);
    return (int)(hash & INT32_MAX) % parts;
}

void model_sort(const struct mr_job *job, struct model_record *records, size_t count, int parts)
{
    for (size_t i = 0; i < count; i++)
        records[i].part = part_of(job, &records[i], parts);
    if (count > 0)
        qsort_r(records, count, sizeof *records, compare_records, (void *)job);
}

static void print_fields(mr_type type, const struct model_field *field, FILE *out)
{
    for (; type; type >>= 4, field++) {
        if ((type & 7) == MR_TEXT)
            fwrite(field->text, 1, field->size, out);
        for (size_t i = 0; (type & 7) == MR_BYTES && i < field->size; i++)
            fprintf(out, i ? " %02x" : "%02x", (unsigned char)field->text[i]);
        if ((type & 7) == MR_INT || (type & 7) == MR_LONG)
            fprintf(out, "%" PRId64, field->number);
        if ((type & 7) == MR_DOUBLE)
            fprintf(out, "%.1f", (double)field->number / 2);
        if (type >> 4)
            fputc('\t', out);
    }
}

static void print_line(const struct mr_job *job, const struct model_record *record,
                       mr_type value_type, const struct model_field *value, FILE *out)
{
    print_fields(job->key, record->key, out);
    if (job->key != MR_NULL && value_type != MR_NULL)
        fputc('\t', out);
    print_fields(value_type, value, out);
    fputc('\n', out);
}

static bool same_group(const struct mr_job *job, const struct model_record *a,
                       const struct model_record *b)
{
    if (job->same_group)
        return job->same_group(as_text(a->key), as_text(b->key));
    if (job->group_fields)
        return compare_fields(job->key, a->key, b->key, job->group_fields) == 0;
    return compare_keys(job, a, b) == 0;
}

static void reduce(const struct mr_job *job, const struct model_record **group, size_t count,
                   FILE *out)
{
    bool lists = strcmp(job->summary, "list") == 0;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_new =
            i == 0 || compare_fields(job->value, group[i]->value, group[i - 1]->value, ALL_FIELDS);
        if (lists || strcmp(job->summary, "all") == 0 ||
            (strcmp(job->summary, "least") == 0 && i == 0) ||
            (strcmp(job->summary, "unique") == 0 && is_new))
            print_line(job, group[i], job->value, group[i]->value, out);
        total += (uint64_t)group[i]->value->number;
    }
    if (strcmp(job->summary, "sum") == 0)
        print_line(job, *group, MR_LONG, &(struct model_field){.number = (int64_t)total}, out);
    if (lists)
        print_line(job, *group, MR_TEXT, &(struct model_field){"ends", 4}, out);
}

void model_write_part(const struct mr_job *job, const struct model_record *records, size_t count,
                      int part, FILE *out)
{
    const struct model_record **group = calloc(count + 1, sizeof *group);
    size_t size = 0;
    for (const struct model_record *record = records; record < records + count; record++) {
        if (record->part != part)
            continue;
        if (size > 0 && !same_group(job, *group, record)) {
            reduce(job, group, size, out);
            size = 0;
        }
        group[size++] = record;
    }
    if (size > 0)
        reduce(job, group, size, out);
    free(group);
}
