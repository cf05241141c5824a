//! The instruction sets that the simulators can use.

/// The instructions that play the hands. All paths give the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    Portable,
    Avx2,
    Avx512,
}

impl Path {
    /// The paths that this processor has, slowest first.
    pub fn available() -> Vec<Self> {
        let paths = [Self::Portable, Self::Avx2, Self::Avx512];
        paths.into_iter().filter(|path| path.is_available()).collect()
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

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}
