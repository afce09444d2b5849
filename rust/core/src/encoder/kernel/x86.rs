//! VNNI multiplies four pairs of bytes and adds them to a 32-bit sum in one instruction. AVX2 needs two,
//! as long as the sums fit 16 bits.

#![expect(unsafe_code, reason = "pulp does not wrap the VNNI instructions")]

use std::arch::x86_64::{__m256i, __m512i, _MM_HINT_T1, _mm256_dpbusd_avx_epi32, _mm512_dpbusd_epi32};

use pulp::cast;
use pulp::x86::{V3, V4};

use super::{Dense, Dot, Output, Quantised, Weights};
use crate::simd::{Block, Lanes};

#[derive(Clone, Copy, Debug)]
pub struct Avx512Vnni(V4);

impl Avx512Vnni {
    pub(super) fn detect(simd: V4) -> Option<Self> {
        is_x86_feature_detected!("avx512vnni").then_some(Self(simd))
    }

    pub(super) fn multiply(self, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
        #[target_feature(enable = "avx512f,avx512dq,avx512vnni")]
        fn compiled(dot: Avx512Vnni, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
            layer.multiply::<_, 4>(dot, input, output, target);
        }
        // SAFETY: `self` exists only if these features were detected.
        unsafe { compiled(self, layer, input, output, target) }
    }
}

impl Dot for Avx512Vnni {
    type Simd = V4;
    type Sums = __m512i;
    const ROWS: usize = 6;

    #[inline(always)]
    fn simd(self) -> V4 {
        self.0
    }

    #[inline(always)]
    fn zero(self) -> __m512i {
        self.0.avx512f._mm512_setzero_si512()
    }

    #[inline(always)]
    fn add_products(self, sums: __m512i, codes: [u8; 4], weights: &Weights) -> __m512i {
        let codes = self.0.avx512f._mm512_set1_epi32(cast(codes));
        // SAFETY: `self` exists only if AVX-512 VNNI was detected.
        unsafe { _mm512_dpbusd_epi32(sums, codes, cast(weights.0)) }
    }

    #[inline(always)]
    fn floats(self, sums: __m512i) -> Lanes<V4> {
        Block(cast(self.0.avx512f._mm512_cvtepi32_ps(sums))).lanes(self.0)
    }

    #[inline(always)]
    fn prefetch(self, weights: &Weights) {
        self.0.sse._mm_prefetch::<_MM_HINT_T1>(weights.0.as_ptr().cast());
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AvxVnni(V3);

impl AvxVnni {
    pub(super) fn detect(simd: V3) -> Option<Self> {
        is_x86_feature_detected!("avxvnni").then_some(Self(simd))
    }

    pub(super) fn multiply(self, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
        #[target_feature(enable = "avx2,fma,avxvnni")]
        fn compiled(dot: AvxVnni, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
            layer.multiply::<_, 1>(dot, input, output, target);
        }
        // SAFETY: `self` exists only if these features were detected.
        unsafe { compiled(self, layer, input, output, target) }
    }
}

impl Dot for AvxVnni {
    type Simd = V3;
    type Sums = [__m256i; 2];
    const ROWS: usize = 6;

    #[inline(always)]
    fn simd(self) -> V3 {
        self.0
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        self.0.zero()
    }

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums {
        let codes = self.0.avx._mm256_set1_epi32(cast(codes));
        let weights: [__m256i; 2] = cast(weights.0);
        for half in 0..2 {
            // SAFETY: `self` exists only if AVX-VNNI was detected.
            sums[half] = unsafe { _mm256_dpbusd_avx_epi32(sums[half], codes, weights[half]) };
        }
        sums
    }

    #[inline(always)]
    fn floats(self, sums: Self::Sums) -> Lanes<V3> {
        self.0.floats(sums)
    }
}

impl Dot for V3 {
    type Simd = Self;
    type Sums = [__m256i; 2];
    const ROWS: usize = 6;
    const IS_NARROW: bool = true;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        [self.avx._mm256_setzero_si256(); 2]
    }

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums {
        let codes = self.avx._mm256_set1_epi32(cast(codes));
        let weights: [__m256i; 2] = cast(weights.0);
        for half in 0..2 {
            sums[half] = self.avx2._mm256_add_epi16(sums[half], self.avx2._mm256_maddubs_epi16(codes, weights[half]));
        }
        sums
    }

    #[inline(always)]
    fn widen(self, mut sums: Self::Sums, run: Self::Sums) -> Self::Sums {
        let ones = self.avx._mm256_set1_epi16(1);
        for half in 0..2 {
            sums[half] = self.avx2._mm256_add_epi32(sums[half], self.avx2._mm256_madd_epi16(run[half], ones));
        }
        sums
    }

    #[inline(always)]
    fn floats(self, [low, high]: Self::Sums) -> Lanes<Self> {
        Block(cast([self.avx._mm256_cvtepi32_ps(low), self.avx._mm256_cvtepi32_ps(high)])).lanes(self)
    }
}
