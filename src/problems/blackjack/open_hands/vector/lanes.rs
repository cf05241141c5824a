//! The SIMD operations of the blackjack simulator, as one trait with implementations for AVX2 and
//! AVX-512. A *lane* is one element of a vector: a byte, unless a method says otherwise.
//!
//! SAFETY, for every block in this file: these types are used only after their instruction set has
//! been detected (see `vector::play`), and loads and stores check the length of their slice.

use std::arch::x86_64::*;

/// A vector of bytes. A comparison sets all bits of each lane where it holds.
pub trait Lanes: Copy {
    const BYTES: usize;

    /// Returns a vector with `value` in every lane.
    fn bytes(value: u8) -> Self;
    fn load(from: &[u8]) -> Self;
    fn store(self, to: &mut [u8]);
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn add(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    /// Compares the lanes as signed bytes, for `self > other`.
    fn exceeds(self, other: Self) -> Self;
    /// Takes `yes` in the lanes where the comparison `self` holds, and `no` in the others.
    fn select(self, yes: Self, no: Self) -> Self;
    /// Replaces each lane with the entry of `table` that its low four bits index.
    fn look_up(self, table: &[u8; 16]) -> Self;
    /// Packs a comparison into one bit for each lane.
    fn mask(self) -> u64;

    /// Maps each 16-bit lane of random bits to a card's rank in `1..=13`, by Lemire's method. A
    /// lane that the method rejects becomes zero.
    fn rank(self, rejected_below: u16) -> Self;
    /// Shifts each 16-bit lane left by 8 bits.
    fn to_high_byte(self) -> Self;

    // The steps of xoshiro256++, on 64-bit lanes. The shift and the rotations go left.
    fn add_words(self, other: Self) -> Self;
    fn shift_17(self) -> Self;
    fn rotate_23(self) -> Self;
    fn rotate_45(self) -> Self;
}

/// Defines methods whose body is one unsafe expression of the vector type.
macro_rules! operations {
    ($(fn $name:ident($($arguments:tt)*) = $body:expr;)*) => {
        $(
            #[inline(always)]
            fn $name($($arguments)*) -> Self {
                // SAFETY: see the top of the file.
                Self(unsafe { $body })
            }
        )*
    };
}

#[derive(Clone, Copy)]
pub struct Avx2(__m256i);

impl Lanes for Avx2 {
    const BYTES: usize = 32;

    operations! {
        fn bytes(value: u8) = _mm256_set1_epi8(value as i8);
        fn load(from: &[u8]) = _mm256_loadu_si256(from[..32].as_ptr().cast());
        fn and(self, other: Self) = _mm256_and_si256(self.0, other.0);
        fn or(self, other: Self) = _mm256_or_si256(self.0, other.0);
        fn xor(self, other: Self) = _mm256_xor_si256(self.0, other.0);
        fn add(self, other: Self) = _mm256_add_epi8(self.0, other.0);
        fn min(self, other: Self) = _mm256_min_epu8(self.0, other.0);
        fn equals(self, other: Self) = _mm256_cmpeq_epi8(self.0, other.0);
        fn exceeds(self, other: Self) = _mm256_cmpgt_epi8(self.0, other.0);
        fn select(self, yes: Self, no: Self) = _mm256_blendv_epi8(no.0, yes.0, self.0);
        fn look_up(self, table: &[u8; 16]) = {
            let table = _mm256_broadcastsi128_si256(_mm_loadu_si128(table.as_ptr().cast()));
            _mm256_shuffle_epi8(table, self.0)
        };
        fn rank(self, rejected_below: u16) = {
            let thirteen = _mm256_set1_epi16(13);
            let low = _mm256_mullo_epi16(self.0, thirteen);
            // AVX2 has no unsigned comparison, but `low` is large enough if it is the maximum.
            let floor = _mm256_max_epu16(low, _mm256_set1_epi16(rejected_below as i16));
            let accepted = _mm256_cmpeq_epi16(low, floor);
            let high = _mm256_mulhi_epu16(self.0, thirteen);
            // `accepted` is -1 in the accepted lanes, so subtracting it adds the 1.
            _mm256_and_si256(_mm256_sub_epi16(high, accepted), accepted)
        };
        fn to_high_byte(self) = _mm256_slli_epi16::<8>(self.0);
        fn add_words(self, other: Self) = _mm256_add_epi64(self.0, other.0);
        fn shift_17(self) = _mm256_slli_epi64::<17>(self.0);
        fn rotate_23(self) =
            _mm256_or_si256(_mm256_slli_epi64::<23>(self.0), _mm256_srli_epi64::<41>(self.0));
        fn rotate_45(self) =
            _mm256_or_si256(_mm256_slli_epi64::<45>(self.0), _mm256_srli_epi64::<19>(self.0));
    }

    #[inline(always)]
    fn store(self, to: &mut [u8]) {
        // SAFETY: see the top of the file.
        unsafe { _mm256_storeu_si256(to[..32].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        // SAFETY: see the top of the file.
        u64::from(unsafe { _mm256_movemask_epi8(self.0) } as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Avx512(__m512i);

impl Lanes for Avx512 {
    const BYTES: usize = 64;

    operations! {
        fn bytes(value: u8) = _mm512_set1_epi8(value as i8);
        fn load(from: &[u8]) = _mm512_loadu_si512(from[..64].as_ptr().cast());
        fn and(self, other: Self) = _mm512_and_si512(self.0, other.0);
        fn or(self, other: Self) = _mm512_or_si512(self.0, other.0);
        fn xor(self, other: Self) = _mm512_xor_si512(self.0, other.0);
        fn add(self, other: Self) = _mm512_add_epi8(self.0, other.0);
        fn min(self, other: Self) = _mm512_min_epu8(self.0, other.0);
        fn equals(self, other: Self) = _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(self.0, other.0));
        fn exceeds(self, other: Self) = _mm512_movm_epi8(_mm512_cmpgt_epi8_mask(self.0, other.0));
        fn select(self, yes: Self, no: Self) =
            _mm512_mask_blend_epi8(_mm512_movepi8_mask(self.0), no.0, yes.0);
        fn look_up(self, table: &[u8; 16]) = {
            let table = _mm512_broadcast_i32x4(_mm_loadu_si128(table.as_ptr().cast()));
            _mm512_shuffle_epi8(table, self.0)
        };
        fn rank(self, rejected_below: u16) = {
            let thirteen = _mm512_set1_epi16(13);
            let low = _mm512_mullo_epi16(self.0, thirteen);
            let accepted = _mm512_cmpge_epu16_mask(low, _mm512_set1_epi16(rejected_below as i16));
            let high = _mm512_mulhi_epu16(self.0, thirteen);
            _mm512_maskz_add_epi16(accepted, high, _mm512_set1_epi16(1))
        };
        fn to_high_byte(self) = _mm512_slli_epi16::<8>(self.0);
        fn add_words(self, other: Self) = _mm512_add_epi64(self.0, other.0);
        fn shift_17(self) = _mm512_slli_epi64::<17>(self.0);
        fn rotate_23(self) = _mm512_rol_epi64::<23>(self.0);
        fn rotate_45(self) = _mm512_rol_epi64::<45>(self.0);
    }

    #[inline(always)]
    fn store(self, to: &mut [u8]) {
        // SAFETY: see the top of the file.
        unsafe { _mm512_storeu_si512(to[..64].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        // SAFETY: see the top of the file.
        unsafe { _mm512_movepi8_mask(self.0) }
    }
}
