# fit.R STEPS MIB: a bootstrap with no checkpoints, whose kept samples grow to that size.
# Each step is padded to a second, so that a run is as long on any machine.
arguments <- as.numeric(commandArgs(TRUE))
steps <- arguments[1]
set.seed(1)
kept <- list()
results <- file("results.txt", "w")
for (step in seq_len(steps)) {
  began <- Sys.time()
  cars <- mtcars[sample(nrow(mtcars), replace = TRUE), ]
  fit <- lm.fit(cbind(1, cars$wt, cars$hp), cars$mpg)$coefficients
  kept[[step]] <- rep_len(fit + 0, 1 + arguments[2] * 2^17 / steps)
  writeLines(sprintf("%d %.12g", step, sum(sapply(kept, `[`, 1))), results)
  message(sprintf("step %d/%d", step, steps))
  Sys.sleep(max(0, 1 - as.numeric(Sys.time() - began, units = "secs")))
}
writeLines(sprintf("%.12g", sum(sapply(kept, sum))), results)
close(results)
