//! How many times each row is drawn in a sample with replacement. For a mean below 40, a seed gives Spark's counts.

const WORDS: usize = 624;
const TOP_BIT: u32 = 1 << 31;
/// From here on, multiplying draws takes too many of them.
const LARGE_MEAN: f64 = 40.0;

pub struct Poisson {
    mean: f64,
    /// The state of WELL19937c (Panneton, L'Ecuyer and Matsumoto).
    state: Box<[u32; WORDS]>,
    at: usize,
}

impl Poisson {
    pub fn new(mean: f64, seed: i64, partition: usize) -> Self {
        let (seed, mut state) = (java_long(seed, partition), Box::new([0; WORDS]));
        (state[0], state[1]) = ((seed >> 32) as u32, seed as u32);
        for at in 2..WORDS {
            let earlier = i64::from(state[at - 2] as i32);
            state[at] = (1_812_433_253 * (earlier ^ (earlier >> 30)) + at as i64) as u32;
        }
        Self { mean, state, at: 0 }
    }

    pub fn count(&mut self) -> usize {
        if self.mean >= LARGE_MEAN {
            return inverted(self.mean, self.uniform());
        }
        let (floor, mut product) = ((-self.mean).exp(), 1.0);
        let stays_above = |_: &usize| {
            product *= self.uniform();
            product >= floor
        };
        (0..).take_while(stays_above).count()
    }

    fn uniform(&mut self) -> f64 {
        (u64::from(self.word() >> 6) << 26 | u64::from(self.word() >> 6)) as f64 * f64::EPSILON
    }

    fn word(&mut self) -> u32 {
        let [v0, v1, v2, v3, before_last, last] =
            [0, 70, 179, 449, WORDS - 2, WORDS - 1].map(|ahead| self.state[(self.at + ahead) % WORDS]);
        let z1 = v0 ^ (v0 << 25) ^ v1 ^ (v1 >> 27);
        let z2 = (v2 >> 9) ^ v3 ^ (v3 >> 1);
        let z3 = z1 ^ z2;
        let next = (last & TOP_BIT | before_last & !TOP_BIT) ^ (z1 << 9) ^ (z2 << 21) ^ (z3 >> 21);
        self.state[self.at] = z3;
        self.at = (self.at + WORDS - 1) % WORDS;
        self.state[self.at] = next;
        let tempered = next ^ (next << 7 & 0xe46e_1700);
        tempered ^ (tempered << 15 & 0x9b86_8000)
    }
}

/// What `java.util.Random::nextLong` gives after `skipped` earlier calls.
fn java_long(seed: i64, skipped: usize) -> i64 {
    const MULTIPLIER: i64 = 0x5_DEEC_E66D;
    let step = |state: &i64| Some(state.wrapping_mul(MULTIPLIER).wrapping_add(11));
    let halves = std::iter::successors(step(&(seed ^ MULTIPLIER)), step).map(|state| i64::from((state >> 16) as i32));
    halves.skip(2 * skipped).take(2).fold(0, |high, low| (high << 32).wrapping_add(low))
}

/// The count at which the Poisson distribution's cumulative probability passes `draw`.
fn inverted(mean: f64, draw: f64) -> usize {
    // In logarithms, because the first terms underflow for a large mean.
    let (mut count, mut log_probability, mut cumulative) = (0, -mean, (-mean).exp());
    while cumulative <= draw && (count as f64) < 2.0 * mean + 40.0 {
        count += 1;
        log_probability += (mean / count as f64).ln();
        cumulative += log_probability.exp();
    }
    count
}
