#include "mapreduce/sequence/settings.h"

static const char *const format_classes[] = {
    [MR_TEXT_FILES] = "TextOutputFormat",
    [MR_SEQUENCE_FILES] = "SequenceFileOutputFormat",
    [MR_MAP_FILES] = "MapFileOutputFormat",
};

const char *output_format_class(enum mr_output_format format)
{
    return format_classes[format];
}

static int choose_format(const struct conf *conf, struct error *err)
{
    const char *name = conf_text(conf, CONF_OUTPUT_FORMAT), *dot = strrchr(name, '.');
    for (size_t format = 0; format < COUNT_OF(format_classes); format++) {
        if (strcasecmp(dot ? dot + 1 : name, format_classes[format]) == 0)
            return (int)format;
    }
    return error_set(err, ERR_INVALID, "%s=%s: expected %s, %s or %s",
                     conf_name(CONF_OUTPUT_FORMAT), name, format_classes[0], format_classes[1],
                     format_classes[2]);
}

static int choose_class(const struct conf *conf, enum conf_id id, enum writable *type,
                        struct error *err)
{
    *type = conf_is_set(conf, id) ? writable_find(conf_text(conf, id)) : WRITABLE_UNSET;
    if (*type != WRITABLE_FOREIGN)
        return 0;
    AUTO_STRINGS struct strings names = {0};
    for (enum writable known = WRITABLE_TEXT; known < WRITABLE_FOREIGN; known++)
        strings_add(&names, writable_name(known));
    AUTO_FREE char *choices = strings_join(&names, ", ");
    return error_set(err, ERR_INVALID, "%s=%s: expected one of %s", conf_name(id),
                     conf_text(conf, id), choices);
}

int sequence_output_options(const struct conf *conf, struct sequence_options *options,
                            struct error *err)
{
    int format = choose_format(conf, err);
    if (format <= MR_TEXT_FILES)
        return format;
    *options = (struct sequence_options){
        .layout = (enum sequence_layout)conf_int(conf, CONF_OUTPUT_COMPRESSION_TYPE),
        .block_size = (size_t)conf_int(conf, CONF_SEQUENCE_BLOCK_SIZE),
        .index_interval = format == MR_MAP_FILES ? conf_int(conf, CONF_INDEX_INTERVAL) : 0,
    };
    if (codec_for_output(conf, &options->codec, err) < 0 ||
        choose_class(conf, CONF_OUTPUT_KEY_CLASS, &options->key, err) < 0 ||
        choose_class(conf, CONF_OUTPUT_VALUE_CLASS, &options->value, err) < 0)
        return -1;
    return 1;
}
