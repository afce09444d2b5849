//! The power spectra of sixteen frames at once, one in each lane.
//!
//! A library's FFT spreads one frame over the lanes, and so spends much of its time on shuffles. Here
//! no value leaves its lane, and a frame's result does not depend on which frames lie beside it.

use std::f64::consts::TAU;
use std::ops::{Add, Sub};

use crate::simd::{Block, Lanes, Simd, splat};

/// A real FFT of `2n` samples, computed as a complex one of `n` points.
pub struct Fft {
    /// `e^(-2πik / 2n)` for each `k` below `2n`, as its real and imaginary parts.
    twiddles: Vec<[f32; 2]>,
    /// Where the complex transform leaves each of its `n` bins: the bin's number with its bits reversed.
    places: Vec<usize>,
}

impl Fft {
    /// `size` is a power of two, at least 2.
    pub fn new(size: usize) -> Self {
        let angles = (0..size).map(|k| -TAU * k as f64 / size as f64);
        Self {
            twiddles: angles.map(|angle| [angle.cos() as f32, angle.sin() as f32]).collect(),
            places: (0..size / 2).map(|bin| (2 * bin).reverse_bits() >> (usize::BITS - size.ilog2())).collect(),
        }
    }

    pub fn size(&self) -> usize {
        self.twiddles.len()
    }

    /// Where [`Self::powers`] leaves a bin below half the size.
    pub fn place(&self, bin: usize) -> usize {
        2 * self.places[bin]
    }

    /// Replaces `size` samples by their squared magnitudes, each at its [`Self::place`].
    #[inline(always)]
    pub fn powers<S: Simd>(&self, simd: S, samples: &mut [Block]) {
        let points = samples.as_chunks_mut::<2>().0;
        self.transform(simd, points);
        // With Z the transform, the even samples have the spectrum E = (Z[k] + conj Z[n-k]) / 2, and the
        // odd ones O = (Z[k] - conj Z[n-k]) / 2i. Bins k and n-k have the magnitudes of E ± twiddle · O.
        let n = points.len();
        for k in 0..=n / 2 {
            let (low, high) = (self.places[k], self.places[(n - k) & (n - 1)]);
            let (z, mirror) = (Complex::load(simd, &points[low]), Complex::load(simd, &points[high]));
            let even = Complex { re: z.re + mirror.re, im: z.im - mirror.im };
            let odd = Complex { re: z.im + mirror.im, im: mirror.re - z.re }.times(simd, self.twiddles[k]);
            points[high][0] = ((even - odd).squared_magnitude() * 0.25).block;
            points[low][0] = ((even + odd).squared_magnitude() * 0.25).block;
        }
    }

    /// Decimation in frequency, in place, two halvings at a time.
    #[inline(always)]
    fn transform<S: Simd>(&self, simd: S, points: &mut [[Block; 2]]) {
        let mut length = points.len();
        while length >= 4 {
            let stride = self.size() / length;
            for part in points.chunks_exact_mut(length) {
                let (front, back) = part.split_at_mut(length / 2);
                let ((a, b), (c, d)) = (front.split_at_mut(length / 4), back.split_at_mut(length / 4));
                for k in 0..length / 4 {
                    let (a, b, c, d) = (&mut a[k], &mut b[k], &mut c[k], &mut d[k]);
                    let mut bins = four_points(simd, [a, b, c, d]);
                    if k > 0 {
                        bins[1] = bins[1].times(simd, self.twiddles[k * stride]);
                        bins[2] = bins[2].times(simd, self.twiddles[2 * k * stride]);
                        bins[3] = bins[3].times(simd, self.twiddles[3 * k * stride]);
                    }
                    (*a, *b, *c, *d) = (bins[0].blocks(), bins[2].blocks(), bins[1].blocks(), bins[3].blocks());
                }
            }
            length /= 4;
        }
        if length == 2 {
            for [a, b] in points.as_chunks_mut::<2>().0 {
                let (first, second) = (Complex::load(simd, a), Complex::load(simd, b));
                (*a, *b) = ((first + second).blocks(), (first - second).blocks());
            }
        }
    }
}

/// The discrete Fourier transform of four points.
#[inline(always)]
fn four_points<S: Simd>(simd: S, [a, b, c, d]: [&[Block; 2]; 4]) -> [Complex<S>; 4] {
    let (a, c) = (Complex::load(simd, a), Complex::load(simd, c));
    let (even_sum, even) = (a + c, a - c);
    let (b, d) = (Complex::load(simd, b), Complex::load(simd, d));
    let (odd_sum, odd) = (b + d, b - d);
    [
        even_sum + odd_sum,
        Complex { re: even.re + odd.im, im: even.im - odd.re },
        even_sum - odd_sum,
        Complex { re: even.re - odd.im, im: even.im + odd.re },
    ]
}

#[derive(Clone, Copy)]
struct Complex<S: Simd> {
    re: Lanes<S>,
    im: Lanes<S>,
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    fn load(simd: S, [re, im]: &[Block; 2]) -> Self {
        Self { re: re.lanes(simd), im: im.lanes(simd) }
    }

    #[inline(always)]
    fn blocks(self) -> [Block; 2] {
        [self.re.block, self.im.block]
    }

    #[inline(always)]
    fn times(self, simd: S, [re, im]: [f32; 2]) -> Self {
        let factor = splat(simd, re);
        Self { re: self.re.mul_add(factor, self.im * -im), im: self.im.mul_add(factor, self.re * im) }
    }

    #[inline(always)]
    fn squared_magnitude(self) -> Lanes<S> {
        self.re.mul_add(self.re, self.im * self.im)
    }
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}
