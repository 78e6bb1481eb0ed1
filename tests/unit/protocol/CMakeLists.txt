bobbin_unit_test(auth USES auth)
bobbin_unit_test(protocol USES protocol)
