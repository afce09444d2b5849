//! `sdot` multiplies four pairs of bytes and adds them to a 32-bit sum in one instruction. Processors
//! without it, such as the Raspberry Pi 4's, need four.

#![expect(unsafe_code, reason = "stable Rust has no intrinsic for sdot")]

use std::arch::aarch64::{int8x16_t, int32x4_t};
use std::arch::{asm, is_aarch64_feature_detected};

use pulp::aarch64::Neon;
use pulp::cast;

use super::{Dense, Dot, Output, Quantised, Weights};
use crate::simd::{Block, Lanes};

#[derive(Clone, Copy, Debug)]
pub struct Dotprod(Neon);

impl Dotprod {
    pub(super) fn detect(simd: Neon) -> Option<Self> {
        is_aarch64_feature_detected!("dotprod").then_some(Self(simd))
    }

    pub(super) fn multiply(self, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
        #[target_feature(enable = "dotprod")]
        fn compiled(dot: Dotprod, layer: &Dense, input: &Quantised, output: Output, target: &mut [Block]) {
            layer.multiply::<_, 1>(dot, input, output, target);
        }
        // SAFETY: `self` exists only if dotprod was detected.
        unsafe { compiled(self, layer, input, output, target) }
    }
}

#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    // SAFETY: the function requires dotprod, and the instruction touches only these registers.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {a:v}.16b, {b:v}.16b",
            sums = inout(vreg) sums,
            a = in(vreg) a,
            b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

impl Dot for Dotprod {
    type Simd = Neon;
    type Sums = [int32x4_t; 4];
    const ROWS: usize = 5;

    #[inline(always)]
    fn simd(self) -> Neon {
        self.0
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        self.0.zero()
    }

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums {
        let codes = cast(self.0.neon.vdupq_n_u32(cast(codes)));
        let weights: [int8x16_t; 4] = cast(weights.0);
        for part in 0..4 {
            // SAFETY: `self` exists only if dotprod was detected.
            sums[part] = unsafe { sdot(sums[part], codes, weights[part]) };
        }
        sums
    }

    #[inline(always)]
    fn floats(self, sums: Self::Sums) -> Lanes<Neon> {
        self.0.floats(sums)
    }
}

impl Dot for Neon {
    type Simd = Self;
    type Sums = [int32x4_t; 4];
    const ROWS: usize = 4;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        [self.neon.vdupq_n_s32(0); 4]
    }

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums {
        let neon = self.neon;
        let codes: int8x16_t = cast(neon.vdupq_n_u32(cast(codes)));
        let weights: [int8x16_t; 4] = cast(weights.0);
        for part in 0..4 {
            let low = neon.vmull_s8(neon.vget_low_s8(codes), neon.vget_low_s8(weights[part]));
            let high = neon.vmull_high_s8(codes, weights[part]);
            sums[part] = neon.vpadalq_s16(sums[part], neon.vpaddq_s16(low, high));
        }
        sums
    }

    #[inline(always)]
    fn floats(self, sums: Self::Sums) -> Lanes<Self> {
        Block(cast(sums.map(|sums| self.neon.vcvtq_f32_s32(sums)))).lanes(self)
    }
}
