//! The binary, used as a user would.

mod adaptive;
mod blackjack;
mod commands;
mod compare;
mod experiment_files;
mod fuzz;
mod lizard;
mod manners;
mod quality;
mod release;
mod report;
mod resume;
mod shards;
mod support;
mod sweeps;
mod verify;
