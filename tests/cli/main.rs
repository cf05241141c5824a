//! The binary, used as a user would.

mod blackjack;
mod commands;
mod compare;
mod experiment_files;
mod lizard;
mod quality;
mod report;
mod resume;
mod shards;
mod support;
mod sweeps;
mod verify;
