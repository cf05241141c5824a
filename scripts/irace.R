# irace on the grid of study_tuning.py, with 20,000 trials a run. It draws real trials from a pool,
# 20 instances to one experiment, because a single yes or no gives its tests little to rank.
# Usage: Rscript irace.R POOL_TRIALS_CSV RUNS
suppressMessages(library(irace))
arguments <- commandArgs(trailingOnly = TRUE)
pool <- read.csv(arguments[1])
failures <- lapply(split(pool$status != "solved", pool$solver), function(x) colMeans(matrix(x, 20)))
values <- function(column) paste(sort(unique(column)), collapse = ",")
parameters <- readParameters(text = sprintf(
  'temperature "" o (%s)\nwindow "" o (%s)', values(pool$solver.temperature), values(pool$solver.window)
))
label <- function(cell) sprintf("annealing[temperature=%s,window=%s]", cell[["temperature"]], cell[["window"]])
runner <- function(experiment, scenario) {
  list(cost = failures[[label(experiment$configuration)]][as.integer(experiment$instance)])
}
best <- function(seed) {
  scenario <- defaultScenario(list(
    parameters = parameters, targetRunner = runner, instances = seq_along(failures[[1]]),
    maxExperiments = 1000, deterministic = TRUE, seed = seed, logFile = "", quiet = TRUE
  ))
  label(irace(scenario)[1, ])
}
cat(unlist(parallel::mclapply(seq_len(as.integer(arguments[2])), best, mc.cores = 2)), sep = "\n")
