#include "conf/xml.h"

#include <pwd.h>
#include <string.h>

#include "base/install.h"
#include "base/text.h"
#include "conf/xml_module.h"

enum {
    MAX_SUBSTITUTIONS = 20, /* as in Hadoop */
    MAX_EXPANDED_BYTES = 1 << 20,
    MAX_TOTAL_BYTES = 32 << 20,
};

/* Where ${...} is looked up, in this order. */
struct scope {
    const struct conf *above; /* -D, and so on */
    json_t *file;             /* name -> property */
    const struct conf *conf;
};

bool conf_looks_like_xml(const char *bytes, size_t size)
{
    static const char lead[] = " \t\r\n\xef\xbb\xbf\xff\xfe"; /* and NUL */
    size_t i = 0;
    while (i < size && memchr(lead, bytes[i], sizeof lead))
        i++;
    return i < size && bytes[i] == '<';
}

/* "NAME", "NAME-default" for one that is unset, or "NAME:-default" for one that is empty too. */
static const char *from_environment(const char *reference)
{
    size_t length = strcspn(reference, ":-");
    AUTO_FREE char *name = xstrndup(reference, length);
    const char *value = getenv(name), *rest = reference + length;
    if (text_starts_with(rest, ":-"))
        return value && *value ? value : rest + 2;
    return !value && *rest == '-' ? rest + 1 : value;
}

static const char *look_up(const struct scope *scope, const char *name)
{
    if (text_starts_with(name, "env."))
        return from_environment(name + strlen("env."));
    const struct passwd *user = text_starts_with(name, "user.") ? getpwuid(geteuid()) : NULL;
    if (user && (strcmp(name, "user.name") == 0 || strcmp(name, "user.home") == 0))
        return strcmp(name, "user.name") == 0 ? user->pw_name : user->pw_dir;

    const struct conf_key *key = conf_key_find(name);
    const json_t *own = json_object_get(scope->file, key ? key->name : name);
    bool is_above = key ? conf_is_set(scope->above, (enum conf_id)(key - conf_keys))
                        : conf_lookup(scope->above, name) != NULL;
    const char *value =
        own && !is_above ? json_get_string(own, "value") : conf_lookup(scope->conf, name);
    return !value && strcmp(name, "hadoop.tmp.dir") == 0 ? "/tmp/hadoop-${user.name}" : value;
}

/* The innermost of the first, or NULL. */
static const char *find_reference(const char *text, size_t *length)
{
    for (; (text = strstr(text, "${")); text += 2) {
        *length = 2 + strcspn(text + 2, "}$ ") + 1;
        if (*length > 3 && text[*length - 1] == '}')
            return text;
    }
    return NULL;
}

/* Stops at the first unknown name or self-reference, and leaves the rest as it is written.
 * For the caller to free; NULL if it does not end. */
static char *expand(const struct scope *scope, const char *written)
{
    AUTO_FREE char *text = xstrdup(written);
    for (int steps = 0; steps <= MAX_SUBSTITUTIONS; steps++) {
        size_t length;
        const char *at = find_reference(text, &length);
        AUTO_FREE char *reference = at ? xstrndup(at, length) : NULL;
        AUTO_FREE char *name = at ? xstrndup(at + 2, length - 3) : NULL;
        const char *value = name ? look_up(scope, name) : NULL;
        if (!value || strstr(value, reference))
            return TAKE(text);
        if (strlen(text) + strlen(value) > MAX_EXPANDED_BYTES)
            break;
        char *next = xformat("%.*s%s%s", (int)(at - text), text, value, at + length);
        free(text);
        text = next;
    }
    return NULL;
}

static bool is_final(const json_t *property)
{
    AUTO_FREE char *text = text_trim(json_get_string(property, "final"));
    return strcmp(text, "true") == 0;
}

/* Hadoop's own default for a task's memory is -1, which stands for no choice. */
static bool is_unset(const struct conf_key *key, const char *value)
{
    bool is_memory =
        key == &conf_keys[CONF_MAP_MEMORY_MB] || key == &conf_keys[CONF_REDUCE_MEMORY_MB];
    return !*value || (is_memory && strcmp(value, "-1") == 0);
}

static json_t *index_by_name(const json_t *properties)
{
    json_t *file = json_object(), *property;
    size_t i;
    json_array_foreach (properties, i, property) {
        AUTO_FREE char *written = text_trim(json_get_string(property, "name"));
        const struct conf_key *key = conf_key_find(written);
        const char *name = key ? key->name : written;
        if (!is_unset(key, json_get_string(property, "value")) &&
            !is_final(json_object_get(file, name)))
            json_object_set(file, name, property);
    }
    return file;
}

int conf_set_xml(struct conf *conf, const char *bytes, size_t size, struct conf_source source,
                 struct error *err)
{
    const struct conf_xml_ops *xml = install_load_module("conf-xml", "conf_xml_ops", err);
    json_auto_t *properties = xml ? xml->parse(source.name, bytes, size, err) : NULL;
    if (!properties)
        return -1;
    AUTO(conf) *above = conf_copy_above(conf, source.layer);
    json_auto_t *file = index_by_name(properties);
    const struct scope scope = {above, file, conf};
    size_t total = 0;
    const char *name;
    json_t *property;
    json_object_foreach (file, name, property) {
        AUTO_FREE char *value = expand(&scope, json_get_string(property, "value"));
        if (!value || (total += strlen(value)) > MAX_TOTAL_BYTES)
            return error_set(err, ERR_INVALID,
                             "%s: the ${...} in %s lead in a circle, or to too much text",
                             source.name, name);
        source.is_final = is_final(property);
        if (conf_set(conf, name, value, source, err) < 0)
            return -1;
    }
    return 0;
}
