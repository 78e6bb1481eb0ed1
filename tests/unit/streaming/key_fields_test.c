#include "mapreduce/streaming/key_fields.h"
#include "tests/unit/unit.h"

static struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static struct key_fields parse(const char *options, const char *separator)
{
    AUTO_STRINGS struct strings ignored = {0};
    struct key_fields fields;
    struct error err;
    assert_ok(key_fields_parse(&fields, options, slice_of(separator), &ignored, &err));
    assert_int_equal(ignored.count, 0);
    return fields;
}

/* Hadoop 3.4.2 gave these partitions, of 1,000,003. */
static void partitions_are_hadoops(void **state)
{
    static const struct {
        const char *options, *separator, *key;
        uint32_t partition;
    } cases[] = {
        {"", "\t", "caf\xc3\xa9 \xf0\x9f\x98\x80", 521302},
        {"", "\t", "x\xff\xed\xa0\x80", 212370},
        {"-k2,2", "\t", "a\tcaf\xc3\xa9\tb", 414068},
        {"-k2,2", "\t", "lone", 0},
        {"-k2,2", "\t", "a\t\xe9", 458788},
        {"-k3 -k1.2,1.3", ",", "abcd,e,f,g", 611781},
        {"-k2,2", "::", "a::b::c", 3096},
    };
    struct buffer scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct key_fields fields = parse(cases[i].options, cases[i].separator);
        uint32_t hash = key_fields_hash(&fields, slice_of(cases[i].key), &scratch);
        assert_int_equal((hash & INT32_MAX) % 1000003, cases[i].partition);
    }
    buffer_clear(&scratch);
}

/* `chain` is keys with a < or an = between each two. */
static void assert_order(const char *options, const char *separator, const char *chain)
{
    struct key_fields fields = parse(options, separator);
    for (size_t size; chain[size = strcspn(chain, "<=")]; chain += size + 1) {
        const char *next = chain + size + 1;
        struct buffer a = {0}, b = {0};
        key_fields_rank(&fields, (struct slice){chain, size}, &a);
        key_fields_rank(&fields, (struct slice){next, strcspn(next, "<=")}, &b);
        int order = slice_compare((struct slice){a.data, a.size}, (struct slice){b.data, b.size});
        if (chain[size] == '<' ? order >= 0 : order != 0)
            fail_msg("%s does not give %s", options, chain);
        buffer_clear(&a);
        buffer_clear(&b);
    }
}

static void fields_sort_in_turn(void **state)
{
    assert_order("-k2,2 -k1,1r", ",", "z<y<b,,x<b,a<a,a<ab,a\x01<a,a\x02<a,aa<a,\xe9");
    assert_order("-k2,2r", "::", "a::b::z=b::b::a<a::ab<a::a<a");
    assert_order("-k1.2,1.4", ",", "zb,a=ab,ax<ab,c");
    assert_order("-r -k 2,2n -k1,1", ",", "b,9<a,9<a,10");
    assert_order("-r", ",", "b<ab<a");
}

static void numbers_sort_by_value(void **state)
{
    assert_order("-n", ",",
                 "<-100<-99.5<-99<-1.25<-1.2<-.5<+3<0=-0=0.00=abc<.05<.5=0.50<1+<1=1.=1e3<9<010=10"
                 "<99999999999999999999<100000000000000000000");
    AUTO_FREE char *long_ones = xformat("9%0253d<1%0254d<1%0255d<1%0600d", 0, 0, 0, 0);
    assert_order("-k1n", ",", long_ones);
}

static void bad_options_are_refused_or_ignored(void **state)
{
    static const char *const bad[] = {"-k",    "-k0",  "-k1.0",        "-kx",
                                      "-k1,x", "-k1b", "-k99999999999"};
    AUTO_STRINGS struct strings ignored = {0};
    struct key_fields fields;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_fails(key_fields_parse(&fields, bad[i], slice_of(","), &ignored, &err), bad[i]);
    assert_ok(key_fields_parse(&fields, "-k1 -rn", slice_of(","), &ignored, &err));
    assert_string_equal(ignored.items[0], "-rn");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partitions_are_hadoops),
        cmocka_unit_test(fields_sort_in_turn),
        cmocka_unit_test(numbers_sort_by_value),
        cmocka_unit_test(bad_options_are_refused_or_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
