//! Numerical functions that give the same bits on every platform, so that seeded results do too.
//!
//! `f64::exp`, `f64::ln` and their like call the platform's maths library, whose last digits vary.
//! The crate uses those of `libm` instead, and clippy.toml forbids the others.

pub(crate) use libm::{erfc, exp, log as ln, log10, pow};

/// Returns the dot product. `second` must be at least as long as `first`. Four running sums let the
/// compiler use vectors while the order of the additions stays fixed.
#[inline]
pub(crate) fn dot(first: &[f64], second: &[f64]) -> f64 {
    let ((first_fours, first_rest), (second_fours, second_rest)) =
        (first.as_chunks::<4>(), second[..first.len()].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in first_fours.iter().zip(second_fours) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = first_rest.iter().zip(second_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

/// Counts the set bits, with the processor's `popcnt` instruction if it has one. In a portable
/// x86-64 build `u64::count_ones` may not assume that, and takes a dozen instructions.
#[inline]
pub(crate) fn count_ones(bits: u64) -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("popcnt") {
        let count: u64;
        // SAFETY: the processor has the instruction, which touches only registers and flags. A
        // function with `target_feature` would not be inlined into its callers.
        unsafe {
            std::arch::asm!(
                "popcnt {0}, {0}",
                inout(reg) bits => count,
                options(pure, nomem, nostack)
            );
        }
        return count as u32;
    }
    bits.count_ones()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ones_are_counted_as_the_standard_library_counts_them() {
        let mixed = (0..1_000u64).map(|number| number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        for bits in mixed.chain([u64::MAX]) {
            assert_eq!(super::count_ones(bits), bits.count_ones());
        }
    }
}
