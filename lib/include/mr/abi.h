/* mr/abi.h: how a job's library and the engine find each other. Jobs use nothing here by name.
 *
 * The library links against nothing. It exports one object, which lists its jobs and in which
 * the engine leaves a table of its own functions. */
#pragma once

/* Raise it with any change to a structure or an inline function of these headers. */
#ifndef MR_ABI_VERSION
#define MR_ABI_VERSION 1
#endif

#define MR_INLINE_ static inline __attribute__((always_inline, unused))
#define MR_RARELY_(condition) __builtin_expect(!!(condition), 0)

typedef struct mr_task mr_task;
typedef struct mr_values mr_values;
typedef struct mr_plan mr_plan;

struct mr_engine_ {
    void (*failure)(const char *format, ...) __attribute__((format(printf, 1, 2)));
    void (*wrong_type)(const char *function, const char *wanted, unsigned type);
    int (*compare)(mr_value a, mr_value b);
    mr_value (*keep)(mr_copy *copy, mr_value value);
    mr_value (*append)(mr_copy *copy, mr_value more);
    void (*drop)(mr_copy *copy);
    bool (*parse_double)(mr_value text, double *number);
    const struct mr_file_calls_ *files;
    void (*misuse)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

struct mr_entry_ {
    const char *name;
    const struct mr_job *job;
    uint32_t abi_version; /* of the source file that defined it */
    bool listed;
    struct mr_entry_ *next;
};

struct mr_library_ {
    uint32_t abi_version; /* first, in every version */
    struct mr_entry_ *entries;
    const struct mr_engine_ *engine;
};

/* Weak, so that a library of several source files has one. */
__attribute__((weak, visibility("default"))) struct mr_library_ mr_library_ = {MR_ABI_VERSION, NULL,
                                                                               NULL};

#define MR_ENTRY_(name, listed, ...)                                                               \
    extern const struct mr_job mr_job_##name;                                                      \
    __attribute__((constructor)) static void mr_register_##name(void)                              \
    {                                                                                              \
        static struct mr_entry_ entry = {#name, &mr_job_##name, MR_ABI_VERSION, listed, NULL};     \
        entry.next = mr_library_.entries;                                                          \
        mr_library_.entries = &entry;                                                              \
    }                                                                                              \
    __attribute__((visibility("hidden"))) const struct mr_job mr_job_##name = {__VA_ARGS__}

/* A key of up to 16 bytes, filled with zeros. */
struct mr_short_key_ {
    uint64_t words[2];
};

/* A record with a short key and a number for its value, on its way to a combiner. */
struct mr_slot_ {
    struct mr_short_key_ key;
    int64_t value;
    uint32_t key_size;
    uint32_t hash;
};

/* Of the table in which the engine will look a slot's key up. */
struct mr_index_ {
    uint32_t *cells;
    size_t mask;
    uint64_t secret[2];
};

/* Reads 16 bytes, and keeps `size` of them. */
MR_INLINE_ struct mr_short_key_ mr_short_key_(const char *data, size_t size)
{
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *kept = (const char *)&ones_then_zeros[2] - size;
    uint64_t low, high, low_kept, high_kept;
    memcpy(&low, data, 8);
    memcpy(&high, data + 8, 8);
    memcpy(&low_kept, kept, 8);
    memcpy(&high_kept, kept + 8, 8);
    return (struct mr_short_key_){{low & low_kept, high & high_kept}};
}

/* The `piece` bytes at `data` if `size` has that bit, or else zeros. A branch on the sizes of words
 * would be mispredicted. */
MR_INLINE_ uint64_t mr_load_if_(const char *data, size_t size, size_t piece)
{
    static const uint64_t zeros = 0;
    uintptr_t absent = (uintptr_t)((size & piece) != 0) - 1;
    uint64_t bytes = 0;
    memcpy(&bytes, (const void *)(((uintptr_t)data & ~absent) | ((uintptr_t)&zeros & absent)),
           piece);
    return bytes;
}

/* The same key, from memory that may end with it. */
MR_INLINE_ struct mr_short_key_ mr_unpadded_short_key_(const char *data, size_t size)
{
    struct mr_short_key_ key = {{0, 0}};
    if (size == sizeof key || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) {
        memcpy(&key, data, size);
        return key;
    }
    uint64_t tail = mr_load_if_(data + (size & 8), size, 4) |
                    mr_load_if_(data + (size & 12), size, 2) << 8 * (size & 4) |
                    mr_load_if_(data + (size & 14), size, 1) << 8 * (size & 6);
    uint64_t is_high = -(uint64_t)(size >> 3);
    key.words[0] = mr_load_if_(data, size, 8) | (tail & ~is_high);
    key.words[1] = tail & is_high;
    return key;
}

MR_INLINE_ uint32_t mr_short_hash_(const struct mr_index_ *index, struct mr_short_key_ key)
{
    __extension__ unsigned __int128 product = key.words[0] ^ index->secret[0];
    product *= key.words[1] ^ index->secret[1];
    return (uint32_t)(product >> 64) ^ (uint32_t)product;
}

struct mr_task_calls_ {
    void (*emit_to)(mr_task *task, const char *name, mr_value key, mr_value value);
    const char *(*setting)(mr_task *task, const char *name);
    const char *(*input_name)(mr_task *task);
    int (*index)(mr_task *task);
    const char *(*attempt_id)(mr_task *task);
    void (*count)(mr_task *task, const char *group, const char *name, int64_t amount);
    void (*status)(mr_task *task, const char *format, ...) __attribute__((format(printf, 2, 3)));
};

struct mr_task {
    struct mr_slot_ *slot_, *slots_end_;
    uint32_t slot_types_; /* key << 16 | value */
    struct mr_index_ index_;
    void (*emit_)(mr_task *task, mr_value key, mr_value value);
    const struct mr_task_calls_ *calls_;
};

struct mr_values {
    const mr_value *next_, *end_;       /* of those at hand */
    bool (*refill_)(mr_values *values); /* NULL if these are the last */
    mr_value (*key_)(mr_values *values);
};
