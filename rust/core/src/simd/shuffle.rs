//! Moves between lanes. `pulp` has no portable form of these, so each names its instructions.
//! The compiler settles which instruction set `simd` is, and no test remains at run time.

use std::any::Any;

use pulp::cast;

use super::{Block, Lanes, Simd, WIDTH};

/// Swaps the rows and columns of sixteen blocks.
#[inline(always)]
pub fn transpose<S: Simd>(simd: S, rows: &mut [Block; WIDTH]) {
    // A round turns the eight bits of (row, column) by one place, so four rounds swap the two.
    #[inline(always)]
    fn round<S: Simd>(simd: S, rows: &[Block; WIDTH]) -> [Block; WIDTH] {
        let mut result = [Block::default(); WIDTH];
        for (row, pair) in result.as_chunks_mut().0.iter_mut().enumerate() {
            *pair = interleave(simd, rows[row].0, rows[row + WIDTH / 2].0);
        }
        result
    }
    *rows = round(simd, &round(simd, &round(simd, &round(simd, rows))));
}

/// `a[0], b[0], a[1], b[1], …`
#[inline(always)]
fn interleave<S: Simd>(simd: S, a: [f32; WIDTH], b: [f32; WIDTH]) -> [Block; 2] {
    let simd: &dyn Any = &simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = simd.downcast_ref::<pulp::x86::V4>() {
        const LOW: [u32; WIDTH] = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];
        const HIGH: [u32; WIDTH] = [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31];
        let low = simd.avx512f._mm512_permutex2var_ps(cast(a), cast(LOW), cast(b));
        let high = simd.avx512f._mm512_permutex2var_ps(cast(a), cast(HIGH), cast(b));
        return [Block(cast(low)), Block(cast(high))];
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(pulp::x86::V3 { avx, .. }) = simd.downcast_ref() {
        let mut result = [Block::default(); 2];
        let (a, b): ([_; 2], [_; 2]) = (cast(a), cast(b));
        for half in 0..2 {
            let (low, high) = (avx._mm256_unpacklo_ps(a[half], b[half]), avx._mm256_unpackhi_ps(a[half], b[half]));
            let first = avx._mm256_permute2f128_ps::<0x20>(low, high);
            result[half] = Block(cast([first, avx._mm256_permute2f128_ps::<0x31>(low, high)]));
        }
        return result;
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(pulp::aarch64::Neon { neon }) = simd.downcast_ref() {
        let mut result = [[[0.0; 4]; 2]; 4];
        let (a, b): ([_; 4], [_; 4]) = (cast(a), cast(b));
        for part in 0..4 {
            result[part] = cast([neon.vzip1q_f32(a[part], b[part]), neon.vzip2q_f32(a[part], b[part])]);
        }
        return cast::<[[[f32; 4]; 2]; 4], [_; 2]>(result).map(Block);
    }
    let pairs: [[f32; 2]; WIDTH] = std::array::from_fn(|lane| [a[lane], b[lane]]);
    cast::<_, [_; 2]>(pairs).map(Block)
}

/// Rounds values from 0 to 127 to the nearest whole numbers.
#[inline(always)]
pub fn to_bytes<S: Simd>(lanes: Lanes<S>) -> [u8; WIDTH] {
    // Adding 2^23 rounds to an integer, and leaves it in the low bits.
    let words: [u32; WIDTH] = cast((lanes + 8_388_608.0).block.0);
    let simd: &dyn Any = &lanes.simd;
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = simd.downcast_ref::<pulp::x86::V4>() {
        return cast(simd.avx512f._mm512_cvtepi32_epi8(cast(words)));
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(pulp::x86::V3 { avx, avx2, sse2, .. }) = simd.downcast_ref() {
        let ([a, b], mask): ([_; 2], _) = (cast(words), avx._mm256_set1_epi32(0xff));
        let mixed = avx2._mm256_packus_epi32(avx2._mm256_and_si256(a, mask), avx2._mm256_and_si256(b, mask));
        let [low, high]: [_; 2] = cast(avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(mixed));
        return cast(sse2._mm_packus_epi16(low, high));
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(pulp::aarch64::Neon { neon }) = simd.downcast_ref() {
        let [a, b, c, d]: [_; 4] = cast(words);
        return cast(neon.vuzp1q_u8(neon.vuzp1q_u8(a, b), neon.vuzp1q_u8(c, d)));
    }
    words.map(|word| word as u8)
}
