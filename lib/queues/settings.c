#include "queues/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "queues/plan.h"

enum {
    MAX_WARNINGS = 20,
};

/* Both are by name in lower case. */
struct queue_settings {
    json_t *given; /* rows of conf_listing */
    json_t *asked; /* the names as they were asked for */
};

static char *lower_case(const char *text)
{
    char *lower = xstrdup(text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

struct queue_settings *queue_settings_new(const struct conf *conf, struct error *err)
{
    AUTO(queue_settings) *settings = xmalloc(sizeof *settings);
    *settings = (struct queue_settings){json_object(), json_object()};
    json_auto_t *listing = conf_listing(conf);
    size_t i;
    json_t *row;
    json_array_foreach (listing, i, row) {
        const char *name = json_get_string(row, "name"), *source = json_get_string(row, "source");
        AUTO_FREE char *lower = lower_case(name);
        const json_t *twin = json_object_get(settings->given, lower);
        if (twin) {
            error_format(err, ERR_INVALID, "%s: %s and %s are the same key; keep one", source,
                         json_get_string(twin, "name"), name);
            return NULL;
        }
        if (text_starts_with(lower, QUEUE_KEY_PREFIX) || text_ends_with(source, CONF_QUEUE_FILE))
            json_object_set(settings->given, lower, row);
    }
    return TAKE(settings);
}

void queue_settings_free(struct queue_settings *settings)
{
    json_decref(settings->given);
    json_decref(settings->asked);
    free(settings);
}

struct queue_setting queue_setting(struct queue_settings *settings, const char *path,
                                   const char *key)
{
    struct queue_setting setting;
    snprintf(setting.name, sizeof setting.name, QUEUE_KEY_PREFIX "%s%s%s", path ? path : "",
             path ? "." : "", key);
    AUTO_FREE char *lower = lower_case(setting.name);
    json_object_set_new(settings->asked, lower, json_string(setting.name));

    const json_t *row = json_object_get(settings->given, lower);
    const char *text = json_get_string(row, "value");
    setting.text = *text ? text : NULL; /* as in Hadoop, an empty value is none */
    setting.source = row ? json_get_string(row, "source") : CONF_QUEUE_FILE;
    return setting;
}

int queue_setting_refuse(const struct queue_setting *setting, struct error *err, const char *format,
                         ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvformat(format, args);
    va_end(args);
    return error_set(err, ERR_INVALID, "%s: %s %s", setting->source, setting->name, text);
}

static char *describe_unread(const struct queue_settings *settings, const char *name)
{
    if (strncasecmp(name, QUEUE_KEY_PREFIX, strlen(QUEUE_KEY_PREFIX)) != 0)
        return xstrdup("is not read from this file, whose keys all start with " QUEUE_KEY_PREFIX);
    struct suggestion suggestion = {.typed = name};
    const char *lower;
    json_t *known;
    json_object_foreach (settings->asked, lower, known)
        if (!json_object_get(settings->given, lower))
            suggestion_offer(&suggestion, json_string_value(known));
    return suggestion.best
               ? xformat("is not a known key; did you mean %s?", suggestion.best)
               : xstrdup("has no effect: it is not a known key, or no parent lists its queue");
}

void queue_settings_warn_of_unread(const struct queue_settings *settings, struct strings *warnings)
{
    size_t count = 0;
    const char *lower;
    json_t *row;
    json_object_foreach (settings->given, lower, row) {
        if (json_object_get(settings->asked, lower) || ++count > MAX_WARNINGS)
            continue;
        const char *name = json_get_string(row, "name");
        AUTO_FREE char *trouble = describe_unread(settings, name);
        strings_add_owned(warnings,
                          xformat("%s: %s %s", json_get_string(row, "source"), name, trouble));
    }
    if (count > MAX_WARNINGS)
        strings_add_owned(warnings, xformat("%zu more keys have no effect", count - MAX_WARNINGS));
}
