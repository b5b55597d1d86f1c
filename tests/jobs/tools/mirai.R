# mirai.R plain|retryd: a task that needs about 900 MiB, on a worker that is given 800.
# As crew and targets do, the controller launches another worker if one dies under the task.
library(mirai)
source("/usr/share/retryd/tools/retryd.R")
with_retryd <- commandArgs(TRUE) == "retryd"
lines <- c(paste0("#SBATCH --mem=800M --job-name=worker-", commandArgs(TRUE)), if (with_retryd) retryd_script_lines)
writeLines("pieces <- 110", "set up.R")
worker <- cluster_config(options = paste(lines, collapse = "\n"), rscript = retryd_rscript("set up.R"))
daemons(1, url = host_url(), remote = worker)

task <- function() {
  held <- lapply(seq_len(pieces), function(i) numeric(1e6) + i)
  Sys.sleep(8)
  length(held)
}
for (try in 1:5) {
  result <- mirai(around(task()), task = task, around = if (with_retryd) retryd_fail_on_oom else identity)[]
  if (!is_error_value(result)) break
  # With retryd, Slurm brings the same worker back, larger.
  if (!with_retryd && try < 5) launch_remote(1, remote = worker)
}
cat("tries", try, "result", if (is_error_value(result)) "none" else result, "\n")
daemons(0)
