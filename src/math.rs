//! Elementary functions that give the same bits on every platform, unlike those of `f64`.

pub(crate) use libm::{exp, log as ln, log10, pow};
