//! The binary, used as a user would.

mod blackjack;
mod compare;
mod experiment_files;
mod lizard;
mod quality;
mod report;
mod resume;
mod support;
mod sweeps;
mod verify;
