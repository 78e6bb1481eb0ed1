/* A map's output file. Its checksums stand between the disk or the network and the code that takes
 * records apart, so the input says what to write and then how to damage it. Each run must come
 * back as it was written, or be refused. */
#include "formats/block_codec.h"
#include "mapreduce/sort/map_file.h"
#include "storage/storage.h"
#include "tests/fuzz/fuzz.h"

enum {
    PARTITIONS = 2
};

static struct error err;

static uint64_t add_to_hash(uint64_t hash, struct record record)
{
    for (size_t i = 0; i < (size_t)record.key_size + record.value_size; i++)
        hash = hash * 31 + (uint8_t)record.key[i];
    return hash * 31 + record.key_size + 1;
}

static void write_file(const char *path, struct block_codec *codec, struct fuzz_input *input,
                       uint64_t *hashes)
{
    struct map_file file;
    assert(map_file_create(&file, path, PARTITIONS, codec, &err) == 0);
    map_file_begin_spill(&file);
    for (int partition = 0; partition < PARTITIONS; partition++) {
        for (unsigned count = fuzz_take_byte(input) % 16; count > 0; count--) {
            char bytes[2 * UINT8_MAX + PADDING];
            memset(bytes, (int)fuzz_take_byte(input), sizeof bytes);
            struct record record = {.key = bytes, .key_size = fuzz_take_byte(input)};
            record.value_size = fuzz_take_byte(input);
            hashes[partition] = add_to_hash(hashes[partition], record);
            assert(run_writer_add(&file.writer, record, &err) == 0);
            if (record.key_size % 4 == 0)
                assert(run_writer_end_block(&file.writer, &err) == 0);
        }
        struct run run = run_writer_end_run(&file.writer);
        map_file_add_run(&file, partition, &run);
    }
    assert(map_file_end_spill(&file, true, &err) == 0 &&
           run_writer_finish(&file.writer, &err) == 0);
    map_file_close(&file);
}

/* Returns 0 or -1. */
static int check_run(const struct run *run, struct block_codec *codec, uint64_t expected)
{
    struct run_reader reader;
    struct unpacker unpacker = {codec};
    uint64_t hash = 0;
    int found = run_reader_open(&reader, run, &err) < 0 ? -1 : 1;
    while (found > 0 && (found = run_reader_next_block(&reader, &unpacker, &err)) > 0) {
        while (reader.next < reader.end)
            hash = add_to_hash(hash, run_take_record(&reader.next));
    }
    run_reader_close(&reader);
    buffer_clear(&unpacker.packed);
    assert(found < 0 || hash == expected);
    return found;
}

static struct block_codec *open_codec(unsigned choice)
{
    AUTO(conf) *conf = conf_new();
    struct conf_source source = {.name = ""};
    conf_set(conf, conf_name(CONF_MAP_OUTPUT_COMPRESS), choice > 0 ? "true" : "false", source,
             &err);
    conf_set(conf, conf_name(CONF_MAP_OUTPUT_CODEC), choice > 1 ? "zstd" : "lz4", source, &err);
    struct block_codec *codec;
    assert(block_codec_open(conf, &codec, &err) == 0);
    return codec;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct block_codec *codecs[3];
    struct fuzz_input input = {data, size};
    unsigned choice = fuzz_take_byte(&input) % COUNT_OF(codecs);
    struct block_codec *codec = codecs[choice] =
        codecs[choice] ? codecs[choice] : open_codec(choice);
    uint64_t hashes[PARTITIONS] = {0};
    AUTO_FREE char *path = fuzz_file("map.out", "", 0);
    write_file(path, codec, &input, hashes);

    size_t length;
    AUTO_FREE char *stored = storage_load(path, &length, &err);
    bool is_intact = input.size == 0;
    size_t kept = length - fuzz_take_byte(&input) % length;
    while (input.size > 0) {
        size_t offset = fuzz_take_byte(&input);
        offset = (offset + 256 * (size_t)fuzz_take_byte(&input)) % length;
        stored[offset] = (char)fuzz_take_byte(&input);
    }
    free(fuzz_file("map.out", stored, kept));
    for (int partition = 0; partition < PARTITIONS; partition++) {
        struct index_entry entry;
        memcpy(&entry, stored + index_entry_offset(0, partition), sizeof entry);
        struct run run = {.path = path};
        bool is_whole = index_entry_read(&entry, partition, &run, &(int64_t){0}, &err) == 0 &&
                        check_run(&run, codec, hashes[partition]) == 0;
        assert(is_whole || !is_intact);
    }
    return 0;
}
