bobbin_unit_test(fairness SOURCES cluster.c USES scheduler)
