bobbin_unit_test(sequence USES sequence)
