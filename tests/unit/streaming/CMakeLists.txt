bobbin_unit_test(key_fields USES streaming)
