# targets.R plain|retryd: a pipeline with one target whose dependencies take about 1 GiB, on workers of 800 MiB.
# crew.cluster is not packaged, so this launcher submits as that one does: an array with a random
# name, its memory in an #SBATCH line, then the user's lines, and nothing read of sbatch's answer.
suppressMessages(library(targets))
setup <- commandArgs(TRUE)
dir.create(paste0("pipeline-", setup))
setwd(paste0("pipeline-", setup))
Sys.setenv(SETUP = setup)

tar_script({
  source("/usr/share/retryd/tools/retryd.R")
  with_retryd <- Sys.getenv("SETUP") == "retryd"
  script_lines <- if (with_retryd) retryd_crew_lines("pipeline") else c("#SBATCH --mem-guard", "#SBATCH --retry-key=plain")

  launcher <- R6::R6Class(inherit = crew::crew_class_launcher, cloneable = FALSE, public = list(
    launch_workers = function(call, n) {
      name <- paste0("crew-worker-", nanonext::random(n = 4L))
      script <- tempfile(name)
      directives <- c(paste0("--job-name=", name), paste0("--array=1-", n), "--output=/dev/null", "--error=/dev/null", "--mem=800M")
      writeLines(c("#!/bin/sh", paste("#SBATCH", directives), script_lines, paste("Rscript -e", shQuote(call))), script)
      system2("sbatch", script, stdout = FALSE, stderr = FALSE, wait = FALSE)
      list(name = name)
    }
  ))
  controller <- crew::crew_controller(
    client = crew::crew_client(),
    launcher = launcher$new(
      name = "slurm", workers = 1L, seconds_interval = 0.5, seconds_timeout = 60, seconds_launch = 600,
      seconds_idle = 300, seconds_wall = Inf, seconds_exit = 1, tasks_max = Inf, tasks_timers = 0L,
      tls = crew::crew_tls(), r_arguments = "--no-save", options_metrics = crew::crew_options_metrics()
    )
  )
  tar_option_set(controller = controller)

  list(
    tar_target(pieces, lapply(1:110, function(i) numeric(1e6) + i), deployment = "main"),
    tar_target(large, {
      Sys.sleep(8)
      length(pieces)
    }, retrieval = "worker"),
    tar_target(summary, large + 1)
  )
}, ask = FALSE)

tar_make(reporter = "silent")
cat("result", tar_read(summary), "\n")
