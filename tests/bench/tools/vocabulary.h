/* vocabulary.h: invented words, all different, that grow longer with their rank. About 4% hold
 * UTF-8 characters of two or three bytes. */
#pragma once

enum {
    VOCABULARY_SIZE = 2000000
};

struct word {
    char text[31]; /* padded with NULs */
    unsigned char length;
};

/* Draws on the sequence of random.h. The caller frees the result. */
struct word *vocabulary_invent(void);
