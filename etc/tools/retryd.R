# Glue for mirai and crew. source() it in the controller.

# For mirai::cluster_config(options =). Slurm brings a worker back larger.
retryd_script_lines <- c("#SBATCH --mem-guard", "#SBATCH --retry-oom=mem=x2")

# For mirai::cluster_config(rscript =). everywhere() does not reach a worker that comes back, so each
# one runs this file as it starts.
retryd_rscript <- function(setup_file) {
  paste("Rscript -e", shQuote(sprintf("invisible(source(%s))", deparse(normalizePath(setup_file)))))
}

# For crew.cluster::crew_options_slurm(script_lines =). crew replaces a lost worker by itself, and
# the key lets the new one be sized from those before it. Slurm kills a worker that is too small,
# as targets would catch R's own error, even while it loads a target's dependencies, and stop.
retryd_crew_lines <- function(key) {
  paste("#SBATCH", c("--mem-guard=watch", "--auto-size=mem", paste0("--retry-key=crew/", key)))
}

# These tools catch a task's errors, so a worker that is too small would go on, and end as a success.
# Around a task, this lets R's own error end the worker, so that its job is sized and retried.
retryd_fail_on_oom <- function(task) {
  withCallingHandlers(task, error = function(error) {
    patterns <- gettext(domain = "R", c(
      "cannot allocate vector of size %0.1f Gb", "cannot allocate memory block of size %0.1f Gb",
      "cons memory exhausted (limit reached?)", "std::bad_alloc"
    ))
    said <- conditionMessage(error)
    if (any(startsWith(said, sub(" *[%(].*", "", patterns)))) {
      cat("Error: ", said, "\n", sep = "", file = "/dev/stderr", append = TRUE)
      quit(save = "no", status = 1)
    }
  })
}
