# Writes r_classes.rds: three invented patients, with a column of each class that changes what its numbers mean.
# Needs haven, bit64, hms and data.table.
clock <- c("2020-07-01 00:30:00", "2020-12-01 09:00:00", NA)
patients <- data.frame(
  id = bit64::as.integer64(c("9007199254740993", "-2", "3")),
  day = data.table::as.IDate(c("2020-07-01", "2020-12-01", "2020-12-02")),
  hour = hms::hms(hours = c(0.5, 9, NA)),
  never = as.Date(c(18444, Inf, NA), origin = "1970-01-01"),
  stay = as.difftime(c(36, 240, NA), units = "hours"),
  platelets = bit64::as.integer64(c(250, NA, 90)),
  grade = factor(c("low", NA, "high"), c("low", "high"), ordered = TRUE),
  row.names = c("ann", "bo", "cy")
)
patients$admitted <- as.POSIXlt(clock, tz = "Europe/London")
patients$sampled <- .POSIXct(as.numeric(as.POSIXct(c("2020-07-01", "2020-12-01", "2020-12-02"), tz = "Europe/Paris")))
patients$age <- haven::labelled_spss(c(61, 99, 110), c(Lost = 99), na_values = 99, na_range = c(105, Inf))
patients$ward <- haven::labelled_spss(c("A", "X", "B"), na_values = "X")
patients$crp <- structure(c(1.5, 2, 3), units = "mg/dL", class = c("labelled", "numeric"))
patients$months <- structure(c(36, 18, NA), label = "Age (months)")
patients$visits <- list(1:2, 3, 4)
patients$scores <- matrix(1:6, 3)
patients <- cbind(patients, twice = 1:3, twice = 4:6)
saveRDS(patients, "tests/reference/r_classes.rds")
