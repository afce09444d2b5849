//! Sixteen `f32` lanes on any instruction set, so that each kernel is written once.
//!
//! A kernel is an `#[inline(always)]` function that is generic over [`Simd`] and is entered through
//! [`dispatch!`](crate::dispatch). Whatever is not inlined there runs without the wide instructions.
//! Short loops count an index, because `zip` is not always inlined in time for them to be unrolled.

mod shuffle;

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use std::sync::LazyLock;

pub use pulp::Simd;
pub use shuffle::{to_bytes, transpose};

pub const WIDTH: usize = 16;

/// Stands for log 0. It is finite, so that differences of impossible scores are not NaN.
pub const IMPOSSIBLE: f32 = -1e30;

/// Whether a score is more than [`IMPOSSIBLE`] plus ordinary terms.
#[inline(always)]
pub fn is_possible(score: f32) -> bool {
    score > IMPOSSIBLE / 2.0
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    Portable(pulp::Scalar),
}

impl Isa {
    /// Those of this processor, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            Some(Self::Portable(pulp::Scalar)),
        ]
        .into_iter()
        .flatten()
    }

    /// The fastest, or the one that `PYNOISE_SIMD` names, so that tests can reach every path.
    pub fn best() -> Self {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let wanted = std::env::var("PYNOISE_SIMD").unwrap_or_default();
            let named = Isa::available().find(|isa| isa.name() == wanted);
            named.or_else(|| Isa::available().next()).unwrap_or(Isa::Portable(pulp::Scalar))
        });
        *BEST
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            Self::Portable(_) => "portable",
        }
    }
}

/// Makes a closure `FnOnce`. Any other kind is called through a shim that is not always inlined.
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Compiles `$body` for every instruction set and runs the version for `$isa`, or for the best one.
#[macro_export]
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        $crate::dispatch!($crate::simd::Isa::best(), |$simd| $body)
    };
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx512($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Isa::Avx2($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                || $body,
            )),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Isa::Neon($simd) => $simd.vectorize($crate::simd::once(
                #[inline(always)]
                || $body,
            )),
            $crate::simd::Isa::Portable($simd) => $body,
        }
    };
}

/// Sixteen values at rest: one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Block(pub [f32; WIDTH]);

impl Block {
    #[inline(always)]
    pub const fn filled(value: f32) -> Self {
        Self([value; WIDTH])
    }

    /// The first sixteen of `values`, followed by zeros if there are fewer.
    #[inline(always)]
    pub fn padded(values: &[f32]) -> Self {
        match values.first_chunk() {
            Some(&values) => Self(values),
            None => {
                let mut block = Self::default();
                block.0[..values.len()].copy_from_slice(values);
                block
            }
        }
    }

    #[inline(always)]
    pub fn lanes<S: Simd>(self, simd: S) -> Lanes<S> {
        Lanes { simd, block: self }
    }
}

/// Sixteen values in registers: one of AVX-512, two of AVX2 or four of NEON.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    pub block: Block,
}

/// Evaluates `$body` for each register of the named lanes.
macro_rules! each_register {
    ($simd:expr, |$($lanes:ident),+| $body:expr) => {{
        let mut result = Block::filled(0.0);
        for (index, register) in S::as_mut_simd_f32s(&mut result.0).0.iter_mut().enumerate() {
            $(let $lanes = S::as_simd_f32s(&$lanes.block.0).0[index];)+
            *register = $body;
        }
        result.lanes($simd)
    }};
}

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let (simd, this) = (self.simd, self);
                each_register!(simd, |this, other| simd.$instruction(this, other))
            }
        }
        impl<S: Simd> $trait<f32> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(splat(self.simd, other))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

impl<S: Simd> AddAssign for Lanes<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<S: Simd> Neg for Lanes<S> {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self * -1.0
    }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    let mut block = Block::filled(0.0);
    for register in S::as_mut_simd_f32s(&mut block.0).0 {
        *register = simd.splat_f32s(value);
    }
    block.lanes(simd)
}

/// The first sixteen of `values`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    let mut block = Block::filled(0.0);
    block.0.copy_from_slice(&values[..WIDTH]);
    block.lanes(simd)
}

#[inline(always)]
pub fn zeros<S: Simd>(simd: S, count: usize) -> Vec<Lanes<S>> {
    vec![splat(simd, 0.0); count]
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn store(self, target: &mut [f32]) {
        target[..WIDTH].copy_from_slice(&self.block.0);
    }

    /// `self * factor + term`
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let (simd, this) = (self.simd, self);
        each_register!(simd, |this, factor, term| simd.mul_add_e_f32s(this, factor, term))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let (simd, this) = (self.simd, self);
        each_register!(simd, |this, other| simd.max_f32s(this, other))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        let (simd, this) = (self.simd, self);
        each_register!(simd, |this, other| simd.min_f32s(this, other))
    }

    #[inline(always)]
    pub fn at_least(self, floor: f32) -> Self {
        self.max(splat(self.simd, floor))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let (simd, this) = (self.simd, self);
        each_register!(simd, |this| simd.sqrt_f32s(this))
    }

    /// `yes` in the lanes where `self > other`, else `no`. Bits are copied untouched.
    #[inline(always)]
    pub fn if_above(self, other: Self, yes: Self, no: Self) -> Self {
        let (simd, this) = (self.simd, self);
        each_register!(simd, |this, other, yes, no| simd.select_f32s(simd.greater_than_f32s(this, other), yes, no))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        let (simd, registers) = (self.simd, S::as_simd_f32s(&self.block.0).0);
        let mut total = registers[0];
        for &register in &registers[1..] {
            total = simd.add_f32s(total, register);
        }
        simd.reduce_sum_f32s(total)
    }

    #[inline(always)]
    pub fn largest(self) -> f32 {
        let (simd, registers) = (self.simd, S::as_simd_f32s(&self.block.0).0);
        let mut largest = registers[0];
        for &register in &registers[1..] {
            largest = simd.max_f32s(largest, register);
        }
        simd.reduce_max_f32s(largest)
    }

    /// The polynomial with these coefficients, highest power first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut total = splat(self.simd, coefficients[0]);
        for &coefficient in &coefficients[1..] {
            total = total.mul_add(self, splat(self.simd, coefficient));
        }
        total
    }

    /// `e^self` for values below 88. It never falls under `e^-40`, so that products of two results
    /// stay clear of subnormal numbers, which are very slow.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding 1.5 * 2^23 rounds to an integer and leaves it, with the exponent's bias, in the low bits.
        const ROUNDER: f32 = 12_582_912.0 + 127.0;
        let simd = self.simd;
        let x = self.at_least(-40.0);
        let rounded = x.mul_add(splat(simd, std::f32::consts::LOG2_E), splat(simd, ROUNDER));
        let rest = (rounded - ROUNDER).mul_add(splat(simd, -std::f32::consts::LN_2), x);
        let power_of_two = each_register!(simd, |rounded| {
            let bits = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded), simd.splat_u32s(23));
            simd.transmute_f32s_u32s(bits)
        });
        rest.polynomial([1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]) * power_of_two
    }

    /// The natural logarithm of positive, normal numbers.
    #[inline(always)]
    pub fn ln(self) -> Self {
        const ROOT_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
        const TWO_TO_23: f32 = 8_388_608.0;
        let (simd, this) = (self.simd, self);
        // Split into 2^k * m with m in [sqrt(1/2), sqrt(2)).
        let shifted = each_register!(simd, |this| {
            let bits = simd.add_u32s(simd.transmute_u32s_f32s(this), simd.splat_u32s(1f32.to_bits() - ROOT_HALF));
            simd.transmute_f32s_u32s(bits)
        });
        let k = each_register!(simd, |shifted| {
            let exponent = simd.wrapping_dyn_shr_u32s(simd.transmute_u32s_f32s(shifted), simd.splat_u32s(23));
            simd.transmute_f32s_u32s(simd.or_u32s(exponent, simd.splat_u32s(TWO_TO_23.to_bits())))
        }) - (TWO_TO_23 + 127.0);
        let m = each_register!(simd, |shifted| {
            let fraction = simd.and_u32s(simd.transmute_u32s_f32s(shifted), simd.splat_u32s((1 << 23) - 1));
            simd.transmute_f32s_u32s(simd.add_u32s(fraction, simd.splat_u32s(ROOT_HALF)))
        });
        // ln m = 2 atanh((m - 1) / (m + 1))
        let ratio = (m - 1.0) / (m + 1.0);
        let series = (ratio * ratio).polynomial([2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]) * ratio;
        k.mul_add(splat(simd, std::f32::consts::LN_2), series)
    }
}

/// `ln Σ e^term`
#[inline(always)]
pub fn log_sum_exp<S: Simd, const N: usize>(terms: [Lanes<S>; N]) -> Lanes<S> {
    let mut peak = terms[0];
    for &term in &terms[1..] {
        peak = peak.max(term);
    }
    let mut total = (terms[0] - peak).exp();
    for &term in &terms[1..] {
        total += (term - peak).exp();
    }
    peak + total.ln()
}

/// `product = matrix · vector` in every lane, for a row-major `matrix` that all lanes share.
#[inline(always)]
pub fn transform<S: Simd>(simd: S, matrix: &[f32], vector: &[Lanes<S>], product: &mut [Lanes<S>]) {
    // Several rows at once hide the latency of the multiply-add.
    let columns = vector.len();
    let (groups, rest) = product.as_chunks_mut::<5>();
    let (grouped, remaining) = matrix.split_at(groups.len() * 5 * columns);
    for (group, rows) in groups.iter_mut().zip(grouped.chunks_exact(5 * columns)) {
        *group = transform_rows(simd, rows, vector);
    }
    for (target, row) in rest.iter_mut().zip(remaining.chunks_exact(columns)) {
        [*target] = transform_rows(simd, row, vector);
    }
}

#[inline(always)]
fn transform_rows<S: Simd, const N: usize>(simd: S, matrix: &[f32], vector: &[Lanes<S>]) -> [Lanes<S>; N] {
    let rows: [&[f32]; N] = std::array::from_fn(|row| &matrix[row * vector.len()..][..vector.len()]);
    let mut totals = [splat(simd, 0.0); N];
    for (column, &value) in vector.iter().enumerate() {
        for (total, row) in totals.iter_mut().zip(rows) {
            *total = value.mul_add(splat(simd, row[column]), *total);
        }
    }
    totals
}

/// `product = matrix · vector`, where each lane has its own `matrix`, stored column by column.
#[inline(always)]
pub fn transform_each<S: Simd>(simd: S, matrix: &[Lanes<S>], vector: &[Lanes<S>], product: &mut [Lanes<S>]) {
    let rows = product.len();
    let (groups, rest) = product.as_chunks_mut::<5>();
    for (index, group) in groups.iter_mut().enumerate() {
        *group = transform_each_rows(simd, &matrix[5 * index..], rows, vector);
    }
    for (row, target) in (5 * groups.len()..).zip(rest) {
        [*target] = transform_each_rows(simd, &matrix[row..], rows, vector);
    }
}

#[inline(always)]
fn transform_each_rows<S: Simd, const N: usize>(
    simd: S,
    matrix: &[Lanes<S>],
    stride: usize,
    vector: &[Lanes<S>],
) -> [Lanes<S>; N] {
    let mut totals = [splat(simd, 0.0); N];
    for (column, &value) in matrix.chunks(stride).zip(vector) {
        for (total, &entry) in totals.iter_mut().zip(&column[..N]) {
            *total = entry.mul_add(value, *total);
        }
    }
    totals
}

/// `Σ a[i] b[i]` in every lane.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[Lanes<S>], b: &[Lanes<S>]) -> Lanes<S> {
    let mut total = splat(simd, 0.0);
    for (&a, &b) in a.iter().zip(b) {
        total = a.mul_add(b, total);
    }
    total
}
