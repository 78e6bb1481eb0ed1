/* settings.h: the settings that describe queues, as text. Their names hold the queues' own, so
 * they cannot be in the table of keys; instead, those that nobody reads are reported. */
#pragma once

#include "conf/conf.h"

struct queue_settings;

/* NULL if a key is there twice, in different letter case. */
struct queue_settings *queue_settings_new(const struct conf *conf, struct error *err);
void queue_settings_free(struct queue_settings *settings);
DEFINE_AUTO(queue_settings, queue_settings_free)

struct queue_setting {
    char name[1280];
    const char *text;   /* NULL if it is unset; lives as long as the settings */
    const char *source; /* likewise */
};

/* The key of that queue, or the one for all queues if `path` is NULL. */
struct queue_setting queue_setting(struct queue_settings *settings, const char *path,
                                   const char *key);

/* "FILE: KEY TEXT". Yields -1. */
int queue_setting_refuse(const struct queue_setting *setting, struct error *err, const char *format,
                         ...) PRINTF_LIKE(3, 4);

/* Appends a warning for each that was never asked for. */
void queue_settings_warn_of_unread(const struct queue_settings *settings, struct strings *warnings);
