library(testthat)
library(rdens)

test_check("rdens")
