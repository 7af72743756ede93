#[inline(never)]
pub fn weigh(x: u32) -> u32 {
    x.wrapping_mul(x).wrapping_add(1)
}

pub fn call(x: u32) -> u32 {
    weigh(x) ^ 7
}

#[inline(never)]
pub fn chase(table: &[u8; 256], n: usize) -> u8 {
    let mut at = 0u8;
    for _ in 0..n {
        at = table[at as usize];
    }
    at
}
