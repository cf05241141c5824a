//! The binary, used as a user would.

mod accidents;
mod adaptive;
mod adoption;
mod blackjack;
mod commands;
mod compare;
mod experiment_files;
mod fuzz;
mod lizard;
mod manners;
mod metrics;
mod odd_input;
mod processes;
mod quality;
mod ragged;
mod release;
mod report;
mod resume;
mod sentences;
mod shards;
mod slurm;
mod standing;
mod support;
mod sweeps;
mod tracking;
mod verify;
