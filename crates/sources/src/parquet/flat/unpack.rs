//! Unpacking integers that are stored in a fixed number of bits each.

/// The value that starts `bit` bits into `bytes`, which must extend eight bytes beyond it.
#[inline]
pub fn extract(bytes: &[u8], bit: usize, width: usize) -> u32 {
    let word = bytes[bit / 8..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    (word >> (bit % 8) & ((1 << width) - 1)) as u32
}

/// Fills each group of eight from the next `width` bytes. `bytes` must extend 32 bytes beyond those.
#[inline]
pub fn unpack(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) {
    #[cfg(target_arch = "x86_64")]
    if width <= avx2::WIDEST && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::unpack(bytes, width, groups) };
    }
    unpack_portably(bytes, width, groups);
}

fn unpack_portably(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) {
    for (at, value) in groups.as_flattened_mut().iter_mut().enumerate() {
        *value = extract(bytes, at * width, width);
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    /// A value this wide, shifted by up to seven bits, still lies within four bytes.
    pub const WIDEST: usize = 25;

    /// Each half of a vector loads the bytes of four values. A shuffle gives every value its own four bytes, and a
    /// shift and a mask remove its neighbours' bits.
    #[target_feature(enable = "avx2")]
    pub fn unpack(bytes: &[u8], width: usize, groups: &mut [[u32; 8]]) {
        assert!(groups.len() * width + 32 <= bytes.len() && width <= WIDEST);
        let second_half = width / 2;
        let skipped = 8 * second_half as i32;
        let bits = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32(width as i32));
        let bits = _mm256_sub_epi32(bits, _mm256_setr_epi32(0, 0, 0, 0, skipped, skipped, skipped, skipped));
        let first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32::<3>(bits), _mm256_set1_epi32(0x0101_0101));
        let shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x0302_0100));
        let (shifts, mask) = (_mm256_and_si256(bits, _mm256_set1_epi32(7)), _mm256_set1_epi32((1 << width) - 1));
        for (at, group) in groups.iter_mut().enumerate() {
            // SAFETY: the loads end at most 28 bytes after the group's start, which the assertion allows for, and
            // the store is of exactly one group.
            unsafe {
                let start = bytes.as_ptr().add(at * width);
                let halves = _mm256_loadu2_m128i(start.add(second_half).cast(), start.cast());
                let values = _mm256_srlv_epi32(_mm256_shuffle_epi8(halves, shuffle), shifts);
                _mm256_storeu_si256(group.as_mut_ptr().cast(), _mm256_and_si256(values, mask));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_gives_the_bits_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> = (0..256).map(|_| random.u8(..)).collect();
        let bit = |at: usize| u32::from(bytes[at / 8] >> (at % 8) & 1);
        for width in 0..=32 {
            let expected: Vec<u32> =
                (0..40).map(|at| (0..width).map(|nth| bit(at * width + nth) << nth).sum()).collect();
            for unpack in [unpack, unpack_portably] {
                let mut groups = [[0; 8]; 5];
                unpack(&bytes, width, &mut groups);
                assert_eq!(groups.as_flattened(), expected, "width {width}");
            }
        }
    }
}
