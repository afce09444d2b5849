//! 8-bit dot products on each kind of processor. All of them give the same integers.
//!
//! These are our own because they scale and store each sum straight from its register, on the caller's thread.
//! `rten-gemm` does neither. On a file of a few seconds with AVX-512, its bare integer products take longer
//! than this whole encoder; on a few rows, both wait for the weights to come from memory.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use pulp::cast;

use super::dense::{Dense, Output};
use super::quantised::Quantised;
use crate::simd::{Block, Isa, Lanes, Simd, WIDTH};

/// The weights that join four inputs to each of sixteen outputs: one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Weights(pub [[i8; 4]; WIDTH]);

/// The one operation in which processors differ. A value of the type proves that this one has it.
pub trait Dot: Copy {
    type Simd: Simd;
    /// Sixteen 32-bit sums in registers.
    type Sums: Copy;
    /// The rows whose sums fit in the registers together, at most 6.
    const ROWS: usize;
    /// Whether `add_products` keeps two 16-bit halves of each sum, which [`Self::widen`] must collect in time.
    const IS_NARROW: bool = false;

    fn simd(self) -> Self::Simd;
    fn zero(self) -> Self::Sums;
    /// Adds to each sum the dot product of its four weights with four codes from 0 to 127.
    fn add_products(self, sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums;
    fn floats(self, sums: Self::Sums) -> Lanes<Self::Simd>;

    /// Adds the sums of a `run` of products to `sums`. A kernel that is not narrow makes only one run.
    #[inline(always)]
    fn widen(self, _sums: Self::Sums, run: Self::Sums) -> Self::Sums {
        run
    }

    /// Starts to bring weights into the second-level cache.
    #[inline(always)]
    fn prefetch(self, _weights: &Weights) {}
}

/// A way to multiply bytes that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni(x86::Avx512Vnni),
    #[cfg(target_arch = "x86_64")]
    AvxVnni(x86::AvxVnni),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Dotprod(arm::Dotprod),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    Portable,
}

impl Kernel {
    /// Those that go with an instruction set, fastest first. There is always one.
    pub fn available(isa: Isa) -> Vec<Self> {
        let (extended, plain) = match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(simd) => (x86::Avx512Vnni::detect(simd).map(Self::Avx512Vnni), Self::Avx2(*simd)),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(simd) => (x86::AvxVnni::detect(simd).map(Self::AvxVnni), Self::Avx2(simd)),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon(simd) => (arm::Dotprod::detect(simd).map(Self::Dotprod), Self::Neon(simd)),
            Isa::Portable(_) => (None, Self::Portable),
        };
        extended.into_iter().chain([plain]).collect()
    }

    /// Applies `layer` to each row of `input`. `target` is resized to hold the results.
    pub(super) fn apply(self, layer: &Dense, input: &Quantised, output: Output, target: &mut Vec<Block>) {
        target.resize(input.grids().len() * layer.width(), Block::default());
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni(dot) => dot.multiply(layer, input, output, target),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(dot) => dot.multiply(layer, input, output, target),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(dot) => dot.vectorize(crate::simd::once(
                #[inline(always)]
                || layer.multiply::<_, 1>(dot, input, output, target),
            )),
            #[cfg(target_arch = "aarch64")]
            Self::Dotprod(dot) => dot.multiply(layer, input, output, target),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(dot) => layer.multiply::<_, 1>(dot, input, output, target),
            Self::Portable => layer.multiply::<_, 1>(pulp::Scalar, input, output, target),
        }
    }
}

impl Dot for pulp::Scalar {
    type Simd = Self;
    type Sums = [i32; WIDTH];
    const ROWS: usize = 2;

    #[inline(always)]
    fn simd(self) -> Self {
        self
    }

    #[inline(always)]
    fn zero(self) -> Self::Sums {
        [0; WIDTH]
    }

    #[inline(always)]
    fn add_products(self, mut sums: Self::Sums, codes: [u8; 4], weights: &Weights) -> Self::Sums {
        // The bytes are unpacked by shifts within 16 and 32 bits, which the compiler can vectorise.
        let codes: [i16; 2 * WIDTH] = cast([codes; WIDTH]);
        let mut pairs: [i16; 2 * WIDTH] = cast(weights.0);
        for pair in 0..2 * WIDTH {
            pairs[pair] = (pairs[pair] >> 8) * (codes[pair] >> 8) + (pairs[pair] << 8 >> 8) * (codes[pair] & 0xff);
        }
        let pairs: [i32; WIDTH] = cast(pairs);
        for lane in 0..WIDTH {
            sums[lane] += (pairs[lane] >> 16) + (pairs[lane] << 16 >> 16);
        }
        sums
    }

    #[inline(always)]
    fn floats(self, sums: Self::Sums) -> Lanes<Self> {
        Block(sums.map(|sum| sum as f32)).lanes(self)
    }
}
