#include "mapreduce/record/types.h"

#include "base/strings.h"

bool type_is_valid(mr_type type)
{
    for (; type; type >>= FIELD_BITS)
        if ((type & FIELD_KIND) < MR_TEXT || (type & FIELD_KIND) > MR_NULL)
            return false;
    return true;
}

unsigned type_field_count(mr_type type)
{
    unsigned count = 0;
    for (; type; type >>= FIELD_BITS)
        count++;
    return count;
}

const char *type_kind_name(unsigned kind)
{
    static const char *const names[] = {
        [MR_TEXT] = "MR_TEXT",         [MR_BYTES] = "MR_BYTES",   [MR_INT] = "MR_INT",
        [MR_LONG] = "MR_LONG",         [MR_DOUBLE] = "MR_DOUBLE", [MR_NULL] = "MR_NULL",
        [MR_FIELDS] = "MR_TUPLE(...)",
    };
    return kind < COUNT_OF(names) && names[kind] ? names[kind] : "an uninitialised value";
}

static char *tuple_name(const struct strings *fields)
{
    AUTO_FREE char *list = strings_join(fields, ", ");
    return xformat("MR_TUPLE(%s)", list);
}

char *type_describe(mr_type type)
{
    if (!type_is_tuple(type))
        return xstrdup(type_kind_name(type & FIELD_KIND));
    AUTO_STRINGS struct strings fields = {0};
    for (; type; type >>= FIELD_BITS)
        strings_add(&fields, type_kind_name(type & FIELD_KIND));
    return tuple_name(&fields);
}

char *type_describe_value(mr_value value)
{
    if (value.type != MR_FIELDS)
        return xstrdup(type_kind_name(value.type));
    AUTO_STRINGS struct strings fields = {0};
    for (uint32_t i = 0; i < value.size; i++)
        strings_add(&fields, type_kind_name(value.fields_[i].type));
    return tuple_name(&fields);
}
