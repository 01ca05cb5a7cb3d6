//! Ids and secrets that cannot be guessed.

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random numbers");
    bytes
}

/// 96 random bits.
pub fn random_id() -> String {
    hex::encode(random_bytes::<12>())
}

/// 256 random bits.
pub fn new_secret() -> String {
    hex::encode(random_bytes::<32>())
}
