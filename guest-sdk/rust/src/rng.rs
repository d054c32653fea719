/// Random numbers: xoshiro256++, seeded from the run's own stream, which the lock fixes.
#[derive(Clone, Debug)]
pub struct Rng([u64; 4]);

impl Rng {
    /// A generator with the next seed of the run, so each call gives an independent one.
    ///
    /// # Panics
    /// Outside the sandbox, where there is no run.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self(seed_of_the_run())
    }

    /// A generator with a seed of your own, expanded by SplitMix64.
    pub fn from_seed(mut seed: u64) -> Self {
        Self(std::array::from_fn(|_| {
            seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            mixed ^ (mixed >> 31)
        }))
    }

    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }

    /// From 0 up to, and not including, 1.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// From 0 up to, and not including, `bound`, without bias.
    ///
    /// # Panics
    /// If `bound` is 0, or does not fit in 32 bits.
    #[inline]
    #[track_caller]
    pub fn below(&mut self, bound: usize) -> usize {
        let (bound, draw) = (checked(bound), (self.next_u64() >> 32) as u32);
        self.scale(draw, bound)
    }

    /// Two for the price of one.
    #[inline(always)]
    pub(crate) fn two_below(&mut self, bound: usize) -> [usize; 2] {
        let (bound, draws) = (checked(bound), self.next_u64());
        [self.scale((draws >> 32) as u32, bound), self.scale(draws as u32, bound)]
    }

    /// Lemire's method: scale a draw, and reject the few that would favour some results.
    #[inline(always)]
    fn scale(&mut self, draw: u32, bound: u32) -> usize {
        let mut scaled = u64::from(draw).wrapping_mul(bound.into());
        while (scaled as u32) < bound && (scaled as u32) < bound.wrapping_neg() % bound {
            scaled = (self.next_u64() >> 32).wrapping_mul(bound.into());
        }
        (scaled >> 32) as usize
    }

    /// From the standard normal distribution, by Box and Muller's transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[inline(always)]
#[track_caller]
fn checked(bound: usize) -> u32 {
    u32::try_from(bound).ok().filter(|&bound| bound > 0).expect("the bound is from 1 to 2^32 - 1")
}

#[cfg(target_os = "wasi")]
#[allow(unsafe_code)]
fn seed_of_the_run() -> [u64; 4] {
    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    unsafe extern "C" {
        fn random_get(buffer: *mut u8, length: usize) -> i32;
    }
    let mut seed = [0; 4];
    // SAFETY: the host writes exactly the 32 bytes of `seed`, and any bytes are a valid `u64`.
    let errno = unsafe { random_get(seed.as_mut_ptr().cast(), size_of_val(&seed)) };
    assert_eq!(errno, 0, "the host gave no random numbers");
    seed
}

#[cfg(not(target_os = "wasi"))]
fn seed_of_the_run() -> [u64; 4] {
    panic!("outside `dda run` there is no seed; use Rng::from_seed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_published_sequences() {
        let mut rng = Rng([1, 2, 3, 4]);
        assert_eq!(
            [(); 4].map(|()| rng.next_u64()),
            [41943041, 58720359, 3588806011781223, 3591011842654386]
        );
        assert_eq!(Rng::from_seed(0).0[..2], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn every_order_of_a_shuffle_is_about_as_likely() {
        let mut rng = Rng::from_seed(1);
        let mut counts = std::collections::HashMap::new();
        for _ in 0..60_000 {
            let mut items = [0, 1, 2];
            rng.shuffle(&mut items);
            *counts.entry(items).or_insert(0) += 1;
        }
        assert!(
            counts.len() == 6 && counts.values().all(|count| (9_600..10_400).contains(count)),
            "{counts:?}"
        );
    }

    #[test]
    fn two_draws_at_once_are_even_and_independent() {
        // With this bound, a third of the results would be twice as likely without the rejection.
        let (mut rng, mut counts) = (Rng::from_seed(3), [0; 9]);
        for _ in 0..90_000 {
            let [a, b] = rng.two_below(3 << 30);
            counts[a % 3 * 3 + b % 3] += 1;
        }
        assert!(counts.iter().all(|count| (9_600..10_400).contains(count)), "{counts:?}");
    }

    #[test]
    fn normal_draws_have_the_right_tails() {
        let mut rng = Rng::from_seed(2);
        let beyond = (0..100_000).filter(|_| rng.normal().abs() > 1.959964).count();
        assert!((4_750..5_250).contains(&beyond), "{beyond}");
    }
}
