//! The random number generators whose sequences Spark's seeded functions expose.

use super::hash::{Hasher, Murmur3};

/// Java's `Random`, over any source of bits.
pub trait Bits {
    fn next(&mut self, bits: u32) -> u32;

    fn double(&mut self) -> f64 {
        ((u64::from(self.next(26)) << 27) + u64::from(self.next(27))) as f64 / (1u64 << 53) as f64
    }

    /// A number from zero to below `bound`.
    fn below(&mut self, bound: u32) -> u32 {
        if bound.is_power_of_two() {
            return ((u64::from(bound) * u64::from(self.next(31))) >> 31) as u32;
        }
        loop {
            let draw = self.next(31);
            if draw - draw % bound + (bound - 1) <= i32::MAX as u32 {
                return draw % bound;
            }
        }
    }

    /// Two normal deviates, by the polar method.
    fn normal_pair(&mut self) -> (f64, f64) {
        loop {
            let (x, y) = (2.0 * self.double() - 1.0, 2.0 * self.double() - 1.0);
            let square = x * x + y * y;
            if square < 1.0 && square != 0.0 {
                let scale = (-2.0 * libm::log(square) / square).sqrt();
                return (x * scale, y * scale);
            }
        }
    }
}

/// Behind `rand`, `randn` and sampling.
pub struct XorShift(u64);

impl XorShift {
    pub fn new(seed: i64) -> Self {
        const SCRAMBLE: u32 = 0x3c07_4a61;
        let low = Murmur3::bytes(&seed.to_be_bytes(), SCRAMBLE);
        Self(u64::from(Murmur3::bytes(&seed.to_be_bytes(), low)) << 32 | u64::from(low))
    }
}

impl Bits for XorShift {
    fn next(&mut self, bits: u32) -> u32 {
        self.0 ^= self.0 << 21;
        self.0 ^= self.0 >> 35;
        self.0 ^= self.0 << 4;
        (self.0 & ((1 << bits) - 1)) as u32
    }
}

/// `java.util.Random` itself.
#[derive(Clone)]
pub struct Congruential(u64);

impl Congruential {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    pub fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }
}

impl Bits for Congruential {
    fn next(&mut self, bits: u32) -> u32 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << 48) - 1);
        (self.0 >> (48 - bits)) as u32
    }
}

/// The Mersenne Twister, behind `uuid` and `shuffle`.
pub struct Twister(rand_mt::Mt);

impl Twister {
    pub fn new(seed: i64) -> Self {
        Self(rand_mt::Mt::new_with_key([(seed >> 32) as u32, seed as u32]))
    }
}

impl Bits for Twister {
    fn next(&mut self, bits: u32) -> u32 {
        self.0.next_u32() >> (32 - bits)
    }
}
