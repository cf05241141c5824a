//! The instruction sets that the blackjack simulators can use to play hands.

/// An instruction set. The vector code uses only integers, so all of them give the same results.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InstructionSet {
    Portable,
    Avx2,
    Avx512,
}

impl InstructionSet {
    /// Returns the instruction sets that this processor has, slowest first.
    pub fn available() -> Vec<Self> {
        let sets = [Self::Portable, Self::Avx2, Self::Avx512];
        sets.into_iter().filter(|set| set.is_available()).collect()
    }

    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        match self {
            Self::Portable => true,
            Self::Avx2 => is_x86_feature_detected!("avx2"),
            Self::Avx512 => is_x86_feature_detected!("avx512bw"),
        }
        #[cfg(not(target_arch = "x86_64"))]
        (self == Self::Portable)
    }

    /// Returns the name by which the environment variable `TRIALGRID_VECTOR` chooses it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}
