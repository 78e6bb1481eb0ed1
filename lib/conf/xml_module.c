#include "conf/xml_module.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>

#include "base/install.h"
#include "base/text.h"

struct reading {
    XML_Parser parser;
    const char *refusal;
    json_t *properties;
    int depth;
    json_t *property; /* the open one, or NULL */
    FILE *text;       /* of its open name, value or final, or NULL */
    char *text_data;
    size_t text_size;
};

static void refuse(struct reading *reading, const char *why)
{
    reading->refusal = reading->refusal ? reading->refusal : why;
    XML_StopParser(reading->parser, XML_FALSE);
}

static bool is_field(const char *name)
{
    return strcmp(name, "name") == 0 || strcmp(name, "value") == 0 || strcmp(name, "final") == 0;
}

static void set_field(struct reading *reading, const char *name, const char *text)
{
    if (json_object_get(reading->property, name))
        refuse(reading, "a <property> has more than one name, value or final");
    json_object_set_new(reading->property, name, json_string(text));
}

static void start_property(struct reading *reading, const char **attributes)
{
    reading->property = json_object();
    json_array_append_new(reading->properties, reading->property);
    for (; *attributes; attributes += 2) {
        if (is_field(attributes[0]))
            set_field(reading, attributes[0], attributes[1]);
    }
}

static void start_element(void *arg, const char *name, const char **attributes)
{
    struct reading *reading = arg;
    bool is_property = strcmp(name, "property") == 0;
    if (reading->depth++ == 0 && strcmp(name, "configuration") != 0)
        refuse(reading, "Hadoop's settings lie within <configuration>");
    else if (text_ends_with(name, ":include"))
        refuse(reading, "includes are not followed; remove it, and name that file as well");
    else if (reading->text)
        refuse(reading, "a name or value holds an element; write < as &lt;");
    else if (reading->property ? is_property : !is_property && strcmp(name, "configuration") != 0)
        refuse(reading, "<configuration> holds only <property> elements, side by side");
    else if (is_property)
        start_property(reading, attributes);
    else if (reading->property && is_field(name))
        reading->text = open_memstream(&reading->text_data, &reading->text_size);
    else if (strcasecmp(name, "value") == 0)
        refuse(reading, "<value> is written in lower case");
}

static void add_text(void *arg, const char *text, int size)
{
    const struct reading *reading = arg;
    if (reading->text)
        fwrite(text, 1, (size_t)size, reading->text);
}

/* For the caller to free. */
static char *take_text(struct reading *reading)
{
    if (reading->text && fclose(TAKE(reading->text)) != 0)
        out_of_memory();
    return TAKE(reading->text_data);
}

static void end_element(void *arg, const char *name)
{
    struct reading *reading = arg;
    AUTO_FREE char *text = take_text(reading);
    reading->depth--;
    if (text)
        set_field(reading, name, text);
    if (strcmp(name, "property") != 0)
        return;
    const char *key = json_get_string(reading->property, "name");
    if (json_object_size(reading->property) > 0 && !key[strspn(key, " \t\r\n")])
        refuse(reading, "a <property> has no <name>");
    reading->property = NULL;
}

static const char entity_refusal[] = "entities from other files are not read";

static int refuse_external_entity(XML_Parser parser, const char *context, const char *base,
                                  const char *system_id, const char *public_id)
{
    refuse(XML_GetUserData(parser), entity_refusal);
    return XML_STATUS_ERROR;
}

static void refuse_skipped_entity(void *arg, const char *name, int is_parameter)
{
    refuse(arg, entity_refusal);
}

static json_t *parse(const char *path, const char *bytes, size_t size, struct error *err)
{
    struct reading reading = {XML_ParserCreate(NULL), .properties = json_array()};
    XML_Parser parser = reading.parser;
    if (!parser)
        out_of_memory();
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_SetExternalEntityRefHandler(parser, refuse_external_entity);
    XML_SetSkippedEntityHandler(parser, refuse_skipped_entity);
    if (XML_Parse(parser, bytes, (int)size, XML_TRUE) != XML_STATUS_OK) {
        error_format(err, ERR_INVALID, "%s, line %lu: %s%s", path, XML_GetCurrentLineNumber(parser),
                     reading.refusal ? "" : "not valid XML: ",
                     reading.refusal ? reading.refusal : XML_ErrorString(XML_GetErrorCode(parser)));
        json_decref(TAKE(reading.properties));
    }
    free(take_text(&reading));
    XML_ParserFree(parser);
    return reading.properties;
}

MODULE_EXPORT const struct conf_xml_ops conf_xml_ops = {parse};
