bobbin_library(driver SOURCES driver.c plan.c sample.c sweeper.c
  USES api base conf engine formats job record sequence storage)
