bobbin_unit_test(base USES base)
bobbin_unit_test(conf USES conf)
