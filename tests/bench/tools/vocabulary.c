#include "tests/bench/tools/vocabulary.h"

#include <stdbool.h>

#include "base/alloc.h"
#include "tests/bench/tools/random.h"

enum {
    HASH_BITS = 26
};

/* Out of a hundred words. */
enum {
    IDEOGRAPHS = 0,
    CYRILLIC = 1,
    LAST_ACCENTED = 4,
    PLAIN = 99,
};

static char *add_character(char *out, uint32_t script)
{
    static const char letters[] = "eeeeeetttttaaaaooooiiiinnnnsssrrrhhhllddccuummfpgwybvkxjqz";
    if (script == IDEOGRAPHS) {
        *out++ = (char)(0xe5 + random_below(4));
        *out++ = (char)(0x80 + random_below(64));
        *out++ = (char)(0x80 + random_below(64));
    } else if (script == CYRILLIC) {
        *out++ = (char)0xd0;
        *out++ = (char)(0xb0 + random_below(16));
    } else if (script <= LAST_ACCENTED && random_below(5) == 0) {
        *out++ = (char)0xc3;
        *out++ = (char)(0xa0 + random_below(16));
    } else {
        *out++ = letters[random_below(sizeof letters - 1)];
    }
    return out;
}

static struct word invent_word(uint32_t rank)
{
    uint32_t octave = 31 - (uint32_t)__builtin_clz(rank);
    uint32_t bytes = 1 + octave / 3 + random_below(3 + octave / 6);
    if (octave > 10 && random_below(25) == 0)
        bytes += random_below(12);
    uint32_t script = rank > 50 ? random_below(100) : PLAIN;

    struct word word = {0};
    char *out = word.text;
    while (out < word.text + bytes)
        out = add_character(out, script);
    word.length = (unsigned char)(out - word.text);
    return word;
}

static bool claim_hash(unsigned char *taken, const struct word *word)
{
    uint64_t hash = 0;
    for (int i = 0; i < word->length; i++)
        hash = (hash + (unsigned char)word->text[i]) * 0x9e3779b97f4a7c15;
    hash >>= 64 - HASH_BITS;
    bool was_free = !(taken[hash / 8] >> hash % 8 & 1);
    taken[hash / 8] |= (unsigned char)(1U << hash % 8);
    return was_free;
}

struct word *vocabulary_invent(void)
{
    AUTO_FREE unsigned char *taken = xcalloc(1U << HASH_BITS >> 3, 1);
    struct word *words = xcalloc(VOCABULARY_SIZE, sizeof *words);
    for (uint32_t count = 0; count < VOCABULARY_SIZE;) {
        words[count] = invent_word(count + 1);
        count += claim_hash(taken, &words[count]);
    }
    return words;
}
