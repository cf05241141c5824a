//! The binary, used as a user would.

mod adaptive;
mod blackjack;
mod commands;
mod compare;
mod experiment_files;
mod fuzz;
mod lizard;
mod manners;
mod metrics;
mod quality;
mod ragged;
mod release;
mod report;
mod resume;
mod sentences;
mod shards;
mod standing;
mod support;
mod sweeps;
mod verify;
